#include "client/derive/samples/sample_tracks.hpp"

#include <fmt/core.h>

namespace kymo::derive {
namespace {

constexpr size_t kDeepestStack = 2048;
/// A wait is counted in pieces, so that a range gets its share of it.
constexpr Nanos kWaitInterval = 500 * kMillisecond;
constexpr int64_t kPiecesPerWait = 32;

/// A key of pid and thread id. The id alone may be reused by another process, with no death observed in between.
uint64_t thread_of(const Observation& observation) {
  return uint64_t{observation.pid} << 32U | observation.thread;
}

}  // namespace

uint32_t SampleTracks::function_site(const SiteRecord& record) {
  uint32_t& site = functions_[fmt::format("{}\n{}\n{}\n{}\n{}", record.name, record.function, record.file, record.line,
                                          record.module)];
  if (site == 0) site = writer_.add_site(record);
  return site;
}

const std::vector<SampleTracks::Frame>& SampleTracks::frames_at(const Mapping* mapping, uint64_t address) {
  const auto only = [&](uint32_t site) -> const std::vector<Frame>& { return single_ = {{site, site}}; };
  if (mapping == nullptr)
    return only(function_site({.name = address == 0 ? "[truncated]" : address == 2 ? "[unsampled]" : "[unknown]"}));
  if (mapping->is_jit) {
    uint32_t& site = jit_sites_[mapping->text];
    if (site == 0) site = function_site({.name = *mapping->text});
    return only(site);
  }
  address -= mapping->bias;
  const std::string& module = *mapping->text;
  if (!writer_.has_room_for_sites() && !frames_by_address_.contains({&module, address}))
    return only(writer_.add_site({}));
  std::vector<Frame>& frames = frames_by_address_[{&module, address}];
  if (!frames.empty()) return frames;
  for (const CodeFrame& each : symbols_.stack_at(module, address, writer_)) {
    frames.push_back({function_site(function_record(each, module)),
                      writer_.add_site({0, each.line, 0, each.name, {}, each.file, {}, module, address})});
  }
  return frames;
}

std::vector<SampleTracks::Frame> SampleTracks::stack_of(const Observation& observation) {
  const AddressSpace& space = spaces_.of(observation.pid);
  std::span<const uint64_t> addresses = observation.addresses;
  // Where a function has no frame pointer, the chain continues into garbage. Drops the outer addresses that are
  // unmapped.
  while (addresses.size() > 1 && addresses.back() != 0 && space.find(addresses.back()) == nullptr)
    addresses = addresses.first(addresses.size() - 1);
  std::vector<Frame> stack;
  for (size_t index = addresses.size(); index-- != 0;) {
    const std::vector<Frame>& frames = frames_at(space.find(addresses[index]), addresses[index]);
    stack.insert(stack.end(), frames.begin(), frames.end());
  }
  if (stack.empty()) stack = frames_at(nullptr, 1);
  if (stack.size() > kDeepestStack) {
    stack.erase(stack.begin(), stack.end() - kDeepestStack);
    stack[0] = frames_at(nullptr, 0)[0];
  }
  return stack;
}

void SampleTracks::add_amounts(SampleTrack& track, Nanos time, int64_t samples, int64_t weight) {
  if (metrics_.samples == 0)
    metrics_ = {writer_.add_site({.name = kSamplesMetric}), writer_.add_site({.name = kWeightMetric})};
  track.add_amounts(writer_, metrics_, time, samples, weight);
}

void SampleTracks::write_positions(SampleTrack& track, Nanos time) {
  track.written.resize(track.depth());
  for (size_t depth = 0; depth < track.depth(); ++depth) {
    const uint32_t site = track.positions[depth];
    if (std::exchange(track.written[depth], site) != site)
      writer_.add(track.id, make_symbol(EventKind::position, site), time, static_cast<int64_t>(depth));
  }
}

/// Counts the periods that have begun before `time`.
void SampleTracks::count_wait(SampleTrack& track, Nanos time) {
  int64_t periods = (time - *track.waits_since + period_ - 1) / period_;
  for (int64_t pieces = std::min(periods, kPiecesPerWait); pieces > 0; --pieces) {
    const int64_t count = periods / pieces;
    if (writer_.make_room(track.id, track.depth() + 2)) track.written.clear();
    write_positions(track, *track.waits_since);
    add_amounts(track, *track.waits_since, count, count * period_);
    *track.waits_since += count * period_;
    periods -= count;
  }
}

/// Ends the stack if no sample has come in time to continue it.
void SampleTracks::expire(SampleTrack& track, Nanos time, bool ends_wait) {
  if (track.waits_since) {
    if (ends_wait || time - *track.waits_since > kWaitInterval) count_wait(track, time);
    if (!ends_wait) return;
    track.waits_since.reset();
    track.until = time;
    track.length = 0;
  }
  // Perf events take no sample while the thread is in the kernel, and one or two missing samples should not split every
  // zone.
  const Nanos grace = track.has_blocked || !has_switches_ ? 0 : 2 * track.length;
  if (track.depth() != 0 && !track.preempted_at && track.has_expired(time + 1, grace)) track.end_stack(writer_);
}

/// A thread's stack cannot change while it is preempted.
void SampleTracks::resume(SampleTrack& track, Nanos time) {
  add_to(track.until, std::max<Nanos>(time - std::exchange(track.preempted_at, std::nullopt).value_or(time), 0));
}

void SampleTracks::sample(const Observation& observation) {
  const bool waits = observation.kind == Observed::waiting;
  const uint32_t counter = waits ? 0 : observation.code;
  std::optional<TrackRecord> record = scheduler_.record_for(observation);
  if (!record || record->name == kServerThreadName || counter >= kCounterNames.size()) return;
  SampleTrack& track = tracks_[{thread_of(observation), counter}];
  if (track.id == 0) {
    record->kind = TrackKind::samples;
    record->event = counter == 0 && is_wall_ ? "wall-clock" : kCounterNames[counter];
    record->unit = counter == 0 ? "ns" : "";
    track.id = writer_.open(*record);
  }
  sampled_.emplace(thread_of(observation), counter);
  const Nanos time = observation.time;
  resume(track, time);
  expire(track, time, true);

  const std::vector<Frame> stack = stack_of(observation);
  if (writer_.make_room(track.id, track.depth() + 2 * stack.size() + 2)) track.written.clear();
  std::vector<uint32_t> functions;
  functions.reserve(stack.size());
  track.positions.clear();
  for (const Frame& frame : stack) {
    functions.push_back(frame.function);
    track.positions.push_back(frame.position);
  }
  track.written.resize(std::min(track.written.size(), track.set_stack(writer_, functions, time)));
  write_positions(track, time);

  const int64_t weight = std::clamp<int64_t>(waits ? period_ : observation.number, 1, kMaxAmount);
  add_amounts(track, time, 1, weight);
  track.length = counter == 0 ? weight : period_;
  track.until = time + track.length;
  track.has_blocked = false;
  if (waits) track.waits_since = track.until;
}

void SampleTracks::visit_tracks(uint64_t thread, const std::function<void(SampleTrack&)>& visit) {
  for (auto each = tracks_.lower_bound({thread, 0}); each != tracks_.end() && each->first.first == thread; ++each)
    visit(each->second);
}

void SampleTracks::take(const Observation& observation) {
  if (!spaces_.take(observation)) writer_.count(Problem::too_many_mappings);
  const Nanos time = observation.time;
  switch (observation.kind) {
    case Observed::setup:
      is_wall_ = (observation.code & Observation::kWall) != 0;
      has_switches_ = (observation.code & Observation::kSwitches) != 0;
      if (observation.number > 0) period_ = std::min(observation.number, kSecond);
      break;
    case Observed::sample:
    case Observed::waiting: sample(observation); break;
    case Observed::named:
      visit_tracks(thread_of(observation),
                   [&](const SampleTrack& track) { writer_.rename(track.id, observation.text); });
      break;
    case Observed::seen:
      if ((observation.code & Observation::kRunning) == 0) break;
      [[fallthrough]];
    case Observed::switch_in:
      visit_tracks(thread_of(observation), [&](SampleTrack& track) {
        resume(track, time);
        expire(track, time, true);
      });
      break;
    case Observed::preempted:
      visit_tracks(thread_of(observation), [&](SampleTrack& track) {
        expire(track, time, false);
        track.preempted_at = time;
      });
      break;
    case Observed::blocked:
      visit_tracks(thread_of(observation), [](SampleTrack& track) { track.has_blocked = true; });
      break;
    case Observed::born:
    case Observed::died:
      visit_tracks(thread_of(observation), [&](SampleTrack& track) {
        expire(track, time, true);
        writer_.close(track.id, std::min(track.until, time));
      });
      tracks_.erase(tracks_.lower_bound({thread_of(observation), 0}),
                    tracks_.upper_bound({thread_of(observation), UINT32_MAX}));
      break;
    default: break;
  }
}

void SampleTracks::catch_up(Nanos time) {
  std::erase_if(sampled_, [&](const Key& key) {
    const auto found = tracks_.find(key);
    if (found != tracks_.end()) expire(found->second, time, false);
    return found == tracks_.end() || found->second.depth() == 0;
  });
}

void SampleTracks::forget(Nanos time) {
  for (const Key& key : std::exchange(sampled_, {})) {
    const auto found = tracks_.find(key);
    if (found == tracks_.end()) continue;
    SampleTrack& track = found->second;
    expire(track, time, true);
    track.end_stack(writer_, time);
    track.preempted_at.reset();
  }
}

}  // namespace kymo::derive
