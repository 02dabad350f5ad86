#include "client/derive/memory/pools.hpp"

#include <cassert>

#include <fmt/core.h>

#include "client/capture/model/totals.hpp"

namespace kymo::derive {
namespace {

constexpr size_t kMostPools = 1024;
constexpr std::string_view kOtherPools = "(other pools)";
constexpr size_t kMostChanges = 8192;

// The changes within a tick are added up and written at its end, but a pool's peak is always exact.
constexpr Nanos kTick = 100 * kMicrosecond;
constexpr Nanos kBusyTick = kMillisecond;
constexpr size_t kBusyChanges = 64;

}  // namespace

Pools::Pool* Pools::pool_of(NameId name, Nanos time) {
  if (last_pool_ != nullptr && last_pool_->first == name) return &last_pool_->second;
  if (const auto found = pools_.find(name); found != pools_.end()) return &(last_pool_ = &*found)->second;
  const std::string& text = context_.text(name);
  if (pools_.size() >= kMostPools && text != kOtherPools) {
    context_.note_limit("there are over 1,024 pools, so '{}' is counted in (other pools)", text);
    return pool_of(context_.writer.dictionary().add_name(kOtherPools), time);
  }
  const uint32_t chart = context_.open({.kind = TrackKind::pools, .start = time, .name = text});
  if (chart == 0) return nullptr;
  const auto metric = [&](std::string_view end, std::string_view unit) {
    return traces_.metric(text + std::string(end), unit);
  };
  return &(pools_[name] = {chart,
                           metric("", "bytes"),
                           {metric(kBytesMetric, "bytes"), metric(kBlocksMetric, ""),
                            metric(kFreedBytesMetric, kFreedUnit), metric(kFreedBlocksMetric, kFreedUnit)},
                           name});
}

void Pools::change(Pool& pool, const BlockTable::Block& block, bool is_freed, Nanos time) {
  const Nanos tick = pool.changes.size() < kBusyChanges ? kTick : kBusyTick;
  if (time - pool.first >= tick || pool.changes.size() == kMostChanges) flush(pool);
  if (!std::exchange(pool.has_changed, true)) changed_.push_back(&pool);
  if (pool.changes.empty()) {
    pool.first = time;
    pool.most = -1;
  }
  pool.last = std::max(pool.last, time);
  Change& added = pool.changes.emplace_back(Change{block.track, block.path});
  added.amounts[is_freed ? 2 : 0] = block.bytes;
  added.amounts[is_freed ? 3 : 1] = block.count;
  add_to(pool.live, is_freed ? -block.bytes : block.bytes);
  if (pool.live <= pool.most) return;
  pool.most = pool.live;
  pool.most_at = pool.last;
  pool.changes_to_most = pool.changes.size();
}

void Pools::spill() {
  Pool& pool = std::ranges::max_element(pools_, {}, [](const auto& each) { return each.second.blocks.size(); })->second;
  blocks_in_memory_ -= pool.blocks.size();
  const Status status = pool.spilled.add(pool.blocks.take_all());
  if (status.ok()) return;
  context_.is_partial = true;
  context_.note_limit(
      "the live blocks of {}. Those blocks count as never freed",
      "'" + context_.text(pool.name) + "' fit neither in memory nor on disk: " + status.error().message);
}

/// Pools that are counted together may have the same addresses, as when one pool allocates from another's blocks.
uint64_t Pools::key_in(const Pool& pool, NameId name, uint64_t address) {
  return pool.name == name ? address : std::max<uint64_t>(NamedId::Hash()({name, address}), 1);
}

std::optional<BlockTable::Block> Pools::remove(Pool& pool, uint64_t key) {
  const BlockTable::Block* found = pool.blocks.find(key);
  if (found == nullptr) return pool.spilled.empty() ? std::nullopt : pool.spilled.take(key);
  const BlockTable::Block block = *found;
  pool.blocks.remove(found);
  --blocks_in_memory_;
  return block;
}

void Pools::add(Pool& pool, const BlockTable::Block& block) {
  assert(block.address != 0 && pool.blocks.find(block.address) == nullptr);
  if (blocks_in_memory_ >= most_in_memory_) spill();
  pool.blocks.add(block);
  ++blocks_in_memory_;
}

bool Pools::take(const Step& step, uint32_t path, RepairPolicy policy) {
  finish_resize(step.thread, step.time);
  const NameId name = context_.name_of(step);
  Pool* pool = step.key() != 0 ? pool_of(name, step.time) : nullptr;
  if (pool == nullptr) return true;
  pool->blocks.prefetch(step.upcoming_key);
  const uint64_t key = key_in(*pool, name, step.key());
  const bool allocates = step.kind() == EventKind::allocate;
  // A look-up on disk for each allocation would cost too much, so the reuse of a spilled block's address is not
  // detected.
  const bool is_reused = allocates && pool->blocks.find(key) != nullptr;
  if (is_reused && policy == RepairPolicy::may_wait) return false;
  const std::optional<BlockTable::Block> old = is_reused || !allocates ? remove(*pool, key) : std::nullopt;
  if (!allocates && !old && policy == RepairPolicy::may_wait) return false;
  if (allocates == old.has_value()) context_.suspect(allocates ? Problem::reused_address : Problem::unknown_free, step);
  if (old) change(*pool, *old, true, step.time);
  if (!allocates) return true;
  const BlockTable::Block block{key, static_cast<int64_t>(std::min<uint64_t>(step.fields[0], kMaxAmount)),
                                static_cast<uint32_t>(std::min<uint64_t>(step.fields[1], UINT32_MAX)),
                                traces_.track_for(step.thread, path, pool->chart, step.time), path};
  add(*pool, block);
  change(*pool, block, false, step.time);
  return true;
}

std::optional<Pools::Resize> Pools::pop_resize(TrackIndex thread) {
  const auto found = std::ranges::find(resizes_, thread, &Resize::thread);
  if (found == resizes_.end()) return std::nullopt;
  const Resize resize = std::exchange(*found, resizes_.back());
  resizes_.pop_back();
  return resize;
}

void Pools::finish_resize(TrackIndex thread, Nanos time) {
  if (const std::optional<Resize> resize = pop_resize(thread)) change(*resize->pool, resize->block, true, time);
}

bool Pools::take_resize(const Step& step, RepairPolicy policy) {
  constexpr size_t kMostResizes = 1024;  // beyond that many at once, a realloc is taken to succeed
  const bool is_end = step.is(Extension::resized);
  if (is_end && step.fields[0] != 0) {
    const std::optional<Resize> failed = pop_resize(step.thread);
    if (failed && failed->pool->blocks.find(failed->block.address) == nullptr) add(*failed->pool, failed->block);
    return true;
  }
  finish_resize(step.thread, step.time);
  const NameId name = context_.name_of(step);
  Pool* pool = !is_end && step.fields[0] != 0 ? pool_of(name, step.time) : nullptr;
  if (pool == nullptr) return true;
  const std::optional<BlockTable::Block> block = remove(*pool, key_in(*pool, name, step.fields[0]));
  if (!block) {
    if (policy == RepairPolicy::may_wait) return false;
    context_.suspect(Problem::unknown_free, step);
  } else if (resizes_.size() < kMostResizes) {
    resizes_.push_back({step.thread, pool, *block});
  } else {
    change(*pool, *block, true, step.time);
  }
  return true;
}

void Pools::free_all(Pool& pool, Nanos time) {
  const auto count_as_freed = [&](const BlockTable::Block& block) {
    change(pool, block, true, std::max(time, pool.last));
  };
  blocks_in_memory_ -= pool.blocks.size();
  if (pool.blocks.size() != 0) std::ranges::for_each(pool.blocks.take_all(), count_as_freed);
  pool.spilled.drain(count_as_freed);
}

void Pools::discard(const Step& step) {
  finish_resize(step.thread, step.time);
  if (const auto found = pools_.find(context_.name_of(step)); found != pools_.end()) free_all(found->second, step.time);
}

bool Pools::set_aside(const Step& allocation) {
  const NameId name = context_.name_of(allocation);
  Pool* pool = allocation.key() != 0 ? pool_of(name, allocation.time) : nullptr;
  const auto block = pool != nullptr ? remove(*pool, key_in(*pool, name, allocation.key())) : std::nullopt;
  if (block) set_aside_.emplace_back(pool, *block);
  return block.has_value();
}

void Pools::free_all_but_set_aside(Nanos time) {
  for (const Resize& resize : std::exchange(resizes_, {}))
    change(*resize.pool, resize.block, true, std::max(time, resize.pool->last));
  for (auto& entry : pools_) free_all(entry.second, time);
  flush();
  for (const auto& [pool, block] : std::exchange(set_aside_, {})) {
    if (pool->blocks.find(block.address) == nullptr) add(*pool, block);
  }
}

void Pools::write_off_at_pause(Nanos time) {
  for (auto& [name, pool] : pools_) {
    if (pool.live == 0 || std::exchange(pool.has_written_off, true)) continue;
    context_.writer.remark(
        {fmt::format("whether the blocks of '{}' that were live at a pause ({} bytes at the first) were freed is "
                     "unknown, so they are not counted as live from there on",
                     context_.text(name), pool.live),
         true});
  }
  // A peak just before the pause must not share its time with the drop.
  flush();
  free_all_but_set_aside(time);
}

void Pools::write(const Pool& pool, std::span<Change> changes, Nanos time) {
  const auto key = [](const Change& each) { return uint64_t{each.track} << 32U | each.path; };
  // Few paths have most of the changes, so they are added up before they are sorted.
  PairMap change_numbers;
  size_t count = 0;
  for (const Change& each : changes) {
    uint32_t& change_number = change_numbers(each.track, each.path);
    if (change_number == 0) {
      changes[count] = each;
      change_number = static_cast<uint32_t>(++count);
      continue;
    }
    for (size_t kind = 0; kind < each.amounts.size(); ++kind)
      changes[change_number - 1].amounts[kind] += each.amounts[kind];
  }
  changes = changes.first(count);
  std::sort(changes.begin(), changes.end(),
            [&](const Change& left, const Change& right) { return key(left) < key(right); });
  for (const Change& each : changes) {
    const auto amount = [&](size_t kind) { return std::pair(pool.metrics[kind], each.amounts[kind]); };
    traces_.write(each.track, each.path, time, {amount(0), amount(1), amount(2), amount(3)});
  }
}

void Pools::flush(Pool& pool) {
  if (pool.changes.empty()) return;
  const Symbol value = make_symbol(EventKind::counter_integer, pool.site);
  std::span<Change> rest = pool.changes;
  if (pool.most > pool.peak) {
    pool.peak = pool.most;
    write(pool, rest.first(pool.changes_to_most), pool.most_at);
    rest = rest.subspan(pool.changes_to_most);
    if (!rest.empty()) pool.last = std::max(pool.last, pool.most_at + 1);
  }
  if (pool.most > pool.live) context_.writer.add(pool.chart, value, pool.most_at, pool.most);
  context_.writer.add(pool.chart, value, pool.last, pool.live);
  write(pool, rest, pool.last);
  pool.changes.clear();
  // Later changes must not have the same time as a peak.
  if (pool.live == pool.peak) ++pool.last;
}

void Pools::flush() {
  for (Pool* pool : changed_) {
    flush(*pool);
    pool->has_changed = false;
  }
  changed_.clear();
}

}  // namespace kymo::derive
