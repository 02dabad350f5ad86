#include "client/formats/builder/nesting.hpp"

#include <cassert>

namespace kymo::formats {

std::vector<Nesting::Lane>& Nesting::lanes_of(uint32_t thread) {
  std::vector<Lane>& lanes = threads_[thread];
  if (lanes.empty()) lanes.push_back({streams_.track_of(thread)});
  return lanes;
}

void Nesting::close_one(TrackWriter& writer, Lane& lane) {
  assert(!lane.stack.empty());
  const Open open = lane.stack.back();
  const bool is_unfinished = (open.flags & ImportEvent::kIsOpen) != 0;
  if (open.fitted_end != kEndOfTime) {
    writer.add(lane.track, make_symbol(is_unfinished ? EventKind::cut : EventKind::end), open.fitted_end);
    lane.written_until = std::max(lane.written_until, open.fitted_end);
  }
  lane.stack.resize(is_unfinished ? 0 : lane.stack.size() - 1);
}

/// Whether `open` is over before `zone`. A zone of length 0 at another zone's end is inside it only if the pairing of
/// their begins and ends said so.
bool Nesting::ends_before(const Open& open, const ImportEvent& zone) {
  if (open.end != zone.time) return open.end < zone.time;
  return zone.value != zone.time || (open.flags & zone.flags & ImportEvent::kIsPaired) == 0 ||
         open.paired_depth > zone.depth;
}

std::optional<size_t> Nesting::depth_in(const Lane& lane, const ImportEvent& zone) const {
  const Nanos tolerance = streams_.catalog.time_tolerance;
  size_t depth = lane.stack.size();
  for (; depth != 0 && zone.value > lane.stack[depth - 1].end; --depth) {
    // The new zone crosses this open zone's end. It belongs on the side where most of it lies.
    const Nanos inside = lane.stack[depth - 1].end - zone.time;
    const Nanos outside = zone.value - lane.stack[depth - 1].end;
    if (std::min(inside, outside) > tolerance) return std::nullopt;
    if (outside <= inside) break;
  }
  return depth < kMaxDepth ? std::optional(depth) : std::nullopt;
}

std::pair<Nanos, Nanos> Nesting::fitted(const Lane& lane, const ImportEvent& zone) const {
  const Nanos latest_end = lane.stack.empty() ? kEndOfTime : lane.stack.back().fitted_end;
  Nanos begin = std::max(zone.time, lane.written_until);
  Nanos end = zone.value;
  // Without this bound, a row of zones that each overlap the next would drift.
  if ((zone.flags & ImportEvent::kIsOpen) == 0) end += std::min(begin - zone.time, streams_.catalog.time_tolerance);
  if (end > latest_end) {
    begin = std::max(lane.written_until, begin - (end - latest_end));
    end = latest_end;
  }
  return {begin, std::max(begin, end)};
}

/// Unfinished zones are all cut at once, so a zone can stay unfinished only inside unfinished zones that end with it.
uint8_t Nesting::flags_in(const Lane& lane, const ImportEvent& zone) {
  if ((zone.flags & ImportEvent::kIsOpen) == 0 || lane.stack.empty()) return zone.flags;
  if ((lane.stack.back().flags & ImportEvent::kIsOpen) != 0 && lane.stack.back().end == zone.value) return zone.flags;
  streams_.catalog.report("an unfinished zone inside one that goes on counts as finished", zone.position);
  return zone.flags & static_cast<uint8_t>(~ImportEvent::kIsOpen);
}

uint32_t Nesting::add_zone(const ImportEvent& zone) {
  constexpr size_t kMostLanes = 1024;
  TrackWriter& writer = streams_.part_of(zone.thread).writer;
  std::vector<Lane>& lanes = lanes_of(zone.thread);
  Lane* best = nullptr;
  size_t best_depth = 0;
  Nanos latest_parent = kStartOfTime;
  bool overlaps = false;
  for (Lane& lane : lanes) {
    while (!lane.stack.empty() && ends_before(lane.stack.back(), zone)) close_one(writer, lane);
    const std::optional<size_t> depth = depth_in(lane, zone);
    overlaps |= !depth;
    if (!depth) continue;
    const Nanos parents_begin = *depth != 0 ? lane.stack[*depth - 1].begin : kStartOfTime;
    if (best != nullptr && parents_begin <= latest_parent) continue;
    best = &lane;
    best_depth = *depth;
    latest_parent = parents_begin;
  }
  if (best == nullptr) {
    const uint32_t track = lanes.size() < kMostLanes ? streams_.add_overlap_track(zone.thread, zone.time) : 0;
    if (track == 0) {
      streams_.catalog.report("a zone past the limit of 1,024 that partly overlap on one thread was skipped",
                              zone.position);
      return 0;
    }
    best = &lanes.emplace_back(Lane{track});
  }
  while (best->stack.size() > best_depth) close_one(writer, *best);
  if (overlaps && best != lanes.data() && best->stack.empty())
    streams_.catalog.report("a zone that partly overlaps another was put on a further row of its thread",
                            zone.position);
  const auto [begin, end] = fitted(*best, zone);
  assert(best->written_until <= begin && begin <= end);
  if (begin != zone.time || end != zone.value) {
    streams_.catalog.report(end - begin == zone.value - zone.time
                                ? "a zone that overlapped another by a rounding error was moved by that much"
                                : "a zone that overlapped another by a rounding error was shortened by that much",
                            zone.position, false);
  }
  if (end != kEndOfTime) streams_.catalog.end = std::max(streams_.catalog.end, end);
  best->stack.push_back({zone.time, zone.value, end, zone.depth + 1, flags_in(*best, zone)});
  best->written_until = begin;
  writer.begin(best->track, streams_.site_of(zone.thread, zone.name), begin);
  return best->track;
}

void Nesting::catch_up(uint32_t thread, Nanos time) {
  Lane& lane = lanes_of(thread)[0];
  while (!lane.stack.empty() && lane.stack.back().fitted_end < time) close_one(streams_.part_of(thread).writer, lane);
  lane.written_until = std::max(lane.written_until, time);
}

void Nesting::finish() {
  for (uint32_t thread = 0; thread < threads_.size(); ++thread) {
    for (Lane& lane : threads_[thread]) {
      while (!lane.stack.empty()) close_one(streams_.part_of(thread).writer, lane);
    }
  }
}

}  // namespace kymo::formats
