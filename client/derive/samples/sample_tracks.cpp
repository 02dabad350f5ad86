#include "client/derive/samples/sample_tracks.hpp"

#include <algorithm>

#include "client/capture/model/totals.hpp"

namespace kymo::derive {

void SampleTracks::add_amounts(SampleTrack& track, Nanos time, int64_t samples, int64_t weight) {
  if (metrics_.samples == 0)
    metrics_ = {writer_.add_site({.name = kSamplesMetric}), writer_.add_site({.name = kWeightMetric})};
  if (writer_.make_room(track.id, track.depth() + 2)) track.written.clear();
  track.written.resize(track.depth());
  for (size_t depth = 0; depth < track.depth(); ++depth) {
    const uint32_t site = track.positions[depth];
    if (std::exchange(track.written[depth], site) != site)
      writer_.add(track.id, make_symbol(EventKind::position, site), time, static_cast<int64_t>(depth));
  }
  track.add_amounts(writer_, metrics_, time, std::min(samples, kMaxAmount), std::min(weight, kMaxAmount));
}

void SampleTracks::spread_amounts(SampleTrack& track, Nanos from, Nanos to, int64_t samples, int64_t weight) {
  constexpr int64_t kMostPieces = 32;
  for (int64_t pieces = std::clamp<int64_t>((to - from) / period_, 1, kMostPieces); pieces > 0; --pieces) {
    const int64_t samples_here = samples / pieces;
    const int64_t weight_here = weight / pieces;
    add_amounts(track, from, samples_here, weight_here);
    from += (to - from) / pieces;
    samples -= samples_here;
    weight -= weight_here;
  }
}

/// Ends the stack if no sample has come in time to continue it.
void SampleTracks::expire(SampleTrack& track, Nanos time, bool ends_wait) {
  constexpr Nanos kWaitInterval = 500 * kMillisecond;
  if (track.waits_since) {
    const Nanos since = *track.waits_since;
    const int64_t periods = (time - since + period_ - 1) / period_;
    if (periods > 0 && (ends_wait || time - since > kWaitInterval)) {
      track.waits_since = since + periods * period_;
      spread_amounts(track, since, *track.waits_since, periods, periods * period_);
    }
    if (!ends_wait) return;
    track.waits_since.reset();
    track.until = time;
    track.length = 0;
  }
  // Perf events may take no sample while the thread is in the kernel, and one or two missing samples should not split
  // every zone.
  const Nanos grace = track.has_blocked || !has_switches_ ? 0 : 2 * track.length;
  if (track.depth() != 0 && !track.preempted_at && track.has_expired(time + 1, grace)) track.end_stack(writer_);
}

/// A thread's stack cannot change while it is preempted.
void SampleTracks::resume(SampleTrack& track, Nanos time) {
  add_to(track.until, std::max<Nanos>(time - std::exchange(track.preempted_at, std::nullopt).value_or(time), 0));
}

SampleTracks::SampleTrack* SampleTracks::begin_stack(Owner owner, const SampledStack& stack, Nanos time) {
  std::optional<TrackRecord> record = scheduler_.record_for({.time = time, .pid = owner.pid, .thread = owner.thread});
  const auto named = events_.find(owner.counter);
  if (!record ||
      (named == events_.end() && (record->name == kServerThreadName || owner.counter >= kCounterNames.size())))
    return nullptr;
  SampleTrack& track = tracks_[owner];
  if (track.id == 0) {
    const bool is_clock = owner.counter == 0;
    record->kind = TrackKind::samples;
    record->event = named != events_.end() ? named->second.name
                    : is_clock && is_wall_ ? "wall-clock"
                                           : kCounterNames[owner.counter];
    record->unit = is_clock || (named != events_.end() && named->second.is_time) ? "ns" : "";
    record->is_accounted = is_clock && is_accounted_;
    track.id = writer_.open(*record);
  }
  sampled_.insert(owner);
  resume(track, time);
  expire(track, time, true);

  if (writer_.make_room(track.id, track.depth() + 2 * stack.size() + 2)) track.written.clear();
  std::vector<uint32_t> functions;
  functions.reserve(stack.size());
  track.positions.clear();
  for (const SampledFrame& frame : stack) {
    functions.push_back(frame.function);
    track.positions.push_back(frame.position);
  }
  track.written.resize(std::min(track.written.size(), track.set_stack(writer_, functions, time)));
  track.has_blocked = false;
  return &track;
}

void SampleTracks::add_sample(Owner owner, const SampledStack& stack, Nanos time, int64_t weight) {
  SampleTrack* track = begin_stack(owner, stack, time);
  if (track == nullptr) return;
  add_amounts(*track, time, 1, weight);
  track->length = owner.counter == 0 ? std::max(weight, is_accounted_ ? period_ : 1) : period_;
  track->until = time + track->length;
}

void SampleTracks::add_interval(Owner owner, const SampledStack& stack, Nanos from, Nanos to, int64_t samples,
                                int64_t weight) {
  SampleTrack* track = begin_stack(owner, stack, from);
  if (track == nullptr) return;
  spread_amounts(*track, from, to, samples, weight);
  track->length = period_;
  track->until = to;
}

void SampleTracks::add_wait(Owner owner, const SampledStack& stack, Nanos time) {
  add_sample(owner, stack, time, period_);
  if (const auto track = tracks_.find(owner); track != tracks_.end()) track->second.waits_since = track->second.until;
}

void SampleTracks::visit_tracks(const Observation& observation, const std::function<void(SampleTrack&)>& visit) {
  const auto end = tracks_.upper_bound({observation.pid, observation.thread, UINT32_MAX});
  for (auto each = tracks_.lower_bound({observation.pid, observation.thread}); each != end; ++each) visit(each->second);
}

void SampleTracks::take(const Observation& observation) {
  const Nanos time = observation.time;
  // With accounts, wall-clock samples get each stretch off a core when it is over, and the stack must stay until then.
  const bool books_waits = is_wall_ && is_accounted_;
  switch (observation.kind) {
    case Observed::setup:
      is_wall_ = (observation.code & Observation::kWall) != 0;
      has_switches_ = (observation.code & Observation::kSwitches) != 0;
      is_accounted_ = (observation.code & Observation::kAccounted) != 0;
      if (observation.number > 0) period_ = std::min(observation.number, kSecond);
      break;
    case Observed::sampled_event:
      if (observation.code < Observation::kOfCore)
        events_[observation.code] = {std::string(observation.text), observation.number == 1};
      break;
    case Observed::found:
    case Observed::named:
      visit_tracks(observation, [&](const SampleTrack& track) { writer_.rename(track.id, observation.text); });
      break;
    case Observed::seen:
      if ((observation.code & Observation::kRunning) == 0) break;
      [[fallthrough]];
    case Observed::switch_in:
      if (books_waits) break;
      visit_tracks(observation, [&](SampleTrack& track) {
        resume(track, time);
        expire(track, time, true);
      });
      break;
    case Observed::preempted:
      if (books_waits) break;
      visit_tracks(observation, [&](SampleTrack& track) {
        expire(track, time, false);
        track.preempted_at = time;
      });
      break;
    case Observed::blocked:
      if (!books_waits) visit_tracks(observation, [](SampleTrack& track) { track.has_blocked = true; });
      break;
    case Observed::born:
    case Observed::died:
      visit_tracks(observation, [&](SampleTrack& track) {
        expire(track, time, true);
        writer_.close(track.id, std::min(track.until, time));
      });
      tracks_.erase(tracks_.lower_bound({observation.pid, observation.thread}),
                    tracks_.upper_bound({observation.pid, observation.thread, UINT32_MAX}));
      break;
    default: break;
  }
}

void SampleTracks::catch_up(Nanos time) {
  std::erase_if(sampled_, [&](const Owner& owner) {
    const auto found = tracks_.find(owner);
    // A wait that is booked later continues the zones that it shares with this stack.
    const bool stays = is_wall_ && is_accounted_ && owner.counter == 0;
    if (found != tracks_.end() && !stays) expire(found->second, time, false);
    return found == tracks_.end() || found->second.depth() == 0;
  });
}

void SampleTracks::forget(Nanos time) {
  for (const Owner& owner : std::exchange(sampled_, {})) {
    const auto found = tracks_.find(owner);
    if (found == tracks_.end()) continue;
    SampleTrack& track = found->second;
    expire(track, time, true);
    track.end_stack(writer_, time);
    track.preempted_at.reset();
  }
}

}  // namespace kymo::derive
