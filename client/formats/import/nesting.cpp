#include "client/formats/import/nesting.hpp"

namespace kymo {

std::vector<Nesting::Lane>& Nesting::lanes_of(uint32_t thread) {
  std::vector<Lane>& lanes = threads_[thread];
  if (lanes.empty()) lanes.push_back({stage_.track_of(thread)});
  return lanes;
}

void Nesting::close_one(TrackWriter& writer, Lane& lane) {
  const Open open = lane.stack.back();
  const bool is_unfinished = (open.flags & Item::kIsOpen) != 0;
  if (open.end != kEndOfTime)
    writer.add(lane.track, make_symbol(is_unfinished ? EventKind::cut : EventKind::end), open.end);
  lane.stack.resize(is_unfinished ? 0 : lane.stack.size() - 1);
}

/// A zone of length 0 at another's end is inside it only if their begins and ends said so.
bool Nesting::ends_before(const Open& open, const Item& zone) {
  if (open.end != zone.time) return open.end < zone.time;
  return (open.flags & zone.flags & Item::kIsPaired) == 0 || open.paired_depth > zone.depth;
}

bool Nesting::fits(const Lane& lane, const Item& zone) {
  if (lane.stack.empty()) return true;
  const Open& open = lane.stack.back();
  if (lane.stack.size() >= kMaxDepth) return false;
  return zone.value <= open.end;
}

/// Unfinished zones are all cut at once, so one can stay so only inside others that end with it.
uint8_t Nesting::flags_in(const Lane& lane, const Item& zone) {
  if ((zone.flags & Item::kIsOpen) == 0 || lane.stack.empty()) return zone.flags;
  if ((lane.stack.back().flags & Item::kIsOpen) != 0 && lane.stack.back().end == zone.value) return zone.flags;
  stage_.catalog.report("an unfinished zone inside one that goes on counts as finished", zone.place);
  return zone.flags & static_cast<uint8_t>(~Item::kIsOpen);
}

uint32_t Nesting::add_zone(const Item& zone) {
  constexpr size_t kMostLanes = 1024;
  TrackWriter& writer = stage_.part_of(zone.thread).writer;
  std::vector<Lane>& lanes = lanes_of(zone.thread);
  const auto parents_begin = [](const Lane& lane) {
    return lane.stack.empty() ? kStartOfTime : lane.stack.back().begin;
  };
  Lane* best = nullptr;
  bool overlaps = false;
  for (Lane& lane : lanes) {
    while (!lane.stack.empty() && ends_before(lane.stack.back(), zone)) close_one(writer, lane);
    const bool does_fit = fits(lane, zone);
    overlaps |= !does_fit;
    if (does_fit && (best == nullptr || parents_begin(lane) > parents_begin(*best))) best = &lane;
  }
  if (best == nullptr) {
    const uint32_t track = lanes.size() < kMostLanes ? stage_.add_overlap_track(zone.thread, zone.time) : 0;
    if (track == 0) {
      stage_.catalog.report("a zone past the limit of 1,024 that partly overlap on one thread was skipped", zone.place);
      return 0;
    }
    best = &lanes.emplace_back(Lane{track});
  }
  if (overlaps && best != lanes.data() && best->stack.empty())
    stage_.catalog.report("a zone that partly overlaps another was put on a further row of its thread", zone.place);
  best->stack.push_back({zone.time, zone.value, zone.depth + 1, flags_in(*best, zone)});
  writer.begin(best->track, stage_.site_of(zone.thread, zone.name), zone.time);
  return best->track;
}

void Nesting::catch_up(uint32_t thread, Nanos time) {
  Lane& lane = lanes_of(thread)[0];
  while (!lane.stack.empty() && lane.stack.back().end < time) close_one(stage_.part_of(thread).writer, lane);
}

void Nesting::finish() {
  for (uint32_t thread = 0; thread < threads_.size(); ++thread) {
    for (Lane& lane : threads_[thread]) {
      while (!lane.stack.empty()) close_one(stage_.part_of(thread).writer, lane);
    }
  }
}

}  // namespace kymo
