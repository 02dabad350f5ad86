#include "client/formats/kymo/live_memory.hpp"

#include "client/capture/model/totals.hpp"
#include "client/capture/model/tracks.hpp"

namespace kymo::formats {

LiveMemory::Metric LiveMemory::metric_of(Symbol symbol) {
  const auto [entry, is_new] = metrics_.try_emplace(symbol);
  if (!is_new) return entry->second;
  const Site& site = dictionary_.site(dictionary_.label(dictionary_.label_of(stream_, site_of(symbol))).site);
  const std::string& name = dictionary_.text(site.name);
  const bool is_freed = dictionary_.text(site.unit) == kFreedUnit;
  const size_t column = name.ends_with(is_freed ? kFreedBytesMetric : kBytesMetric) ? 0 : 1;
  if (!is_freed) allocations_[column] = symbol;
  return entry->second = {column, is_freed};
}

void LiveMemory::add(std::span<const CarriedZone> stack, Symbol symbol, int64_t amount) {
  size_t depth = 0;
  while (depth < std::min(stack.size(), last_stack_.size()) && paths_[last_stack_[depth]].begin == stack[depth].symbol)
    ++depth;
  last_stack_.resize(depth);
  for (const CarriedZone& zone : stack.subspan(depth)) {
    if (kind_of(zone.symbol) != EventKind::begin) return;
    const uint32_t parent = last_stack_.empty() ? 0 : last_stack_.back();
    uint32_t& path = children_(parent, zone.symbol);
    if (path == 0) {
      path = static_cast<uint32_t>(paths_.size());
      paths_.push_back({parent, zone.symbol});
    }
    last_stack_.push_back(path);
  }
  const Metric metric = metric_of(symbol);
  amount = std::clamp<int64_t>(amount, 0, kMaxAmount);
  add_to(paths_[last_stack_.back()].live[metric.column], metric.is_freed ? -amount : amount);
}

void LiveMemory::write(TrackOutput& output, Nanos time) const {
  std::vector<uint32_t> open;
  std::vector<uint32_t> wanted;
  for (uint32_t index = 1; index < paths_.size(); ++index) {
    if (paths_[index].live[0] <= 0 && paths_[index].live[1] <= 0) continue;
    if (!output.is_open()) output.open(time, {}, true);
    wanted.clear();
    for (uint32_t path = index; path != 0; path = paths_[path].parent) wanted.push_back(path);
    std::ranges::reverse(wanted);
    const auto shared = static_cast<size_t>(std::ranges::mismatch(open, wanted).in1 - open.begin());
    for (size_t depth = open.size(); depth > shared; --depth) output.add(make_symbol(EventKind::end), time);
    for (const uint32_t path : std::span(wanted).subspan(shared)) output.add(paths_[path].begin, time);
    open.swap(wanted);
    for (size_t column = 0; column < allocations_.size(); ++column) {
      for (int64_t rest = paths_[index].live[column]; rest > 0; rest -= kMaxAmount)
        output.add(allocations_[column], time, {std::min(rest, kMaxAmount)});
    }
  }
  for (size_t depth = open.size(); depth > 0; --depth) output.add(make_symbol(EventKind::end), time);
  output.close();
}

}  // namespace kymo::formats
