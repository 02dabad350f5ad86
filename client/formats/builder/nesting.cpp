#include "client/formats/builder/nesting.hpp"

#include <cassert>

namespace kymo::formats {

std::vector<Nesting::Row>& Nesting::rows_of(uint32_t thread) {
  std::vector<Row>& rows = threads_[thread];
  if (rows.empty()) rows.push_back({streams_.track_of(thread)});
  return rows;
}

void Nesting::close_one(TrackWriter& writer, Row& row) {
  assert(!row.stack.empty());
  const Open open = row.stack.back();
  const bool is_unfinished = (open.flags & ImportEvent::kIsOpen) != 0;
  if (open.fitted_end != kEndOfTime) {
    writer.add(row.track, make_symbol(is_unfinished ? EventKind::cut : EventKind::end), open.fitted_end);
    row.written_until = std::max(row.written_until, open.fitted_end);
  }
  row.stack.resize(is_unfinished ? 0 : row.stack.size() - 1);
}

/// Whether `open` is over before `zone`. A zone of length 0 at another zone's end is inside it only if the pairing of
/// their begins and ends said so.
bool Nesting::ends_before(const Open& open, const ImportEvent& zone) {
  if (open.end != zone.time) return open.end < zone.time;
  return zone.value != zone.time || (open.flags & zone.flags & ImportEvent::kIsPaired) == 0 ||
         open.paired_depth > zone.depth;
}

std::optional<size_t> Nesting::depth_in(const Row& row, const ImportEvent& zone) const {
  const Nanos tolerance = streams_.catalog.time_tolerance;
  size_t depth = row.stack.size();
  for (; depth != 0 && zone.value > row.stack[depth - 1].end; --depth) {
    // The new zone crosses this open zone's end. It belongs on the side where most of it lies.
    const Nanos inside = row.stack[depth - 1].end - zone.time;
    const Nanos outside = zone.value - row.stack[depth - 1].end;
    if (std::min(inside, outside) > tolerance) return std::nullopt;
    if (outside <= inside) break;
  }
  return depth < kMaxDepth ? std::optional(depth) : std::nullopt;
}

std::pair<Nanos, Nanos> Nesting::fitted(const Row& row, const ImportEvent& zone) const {
  const Nanos latest_end = row.stack.empty() ? kEndOfTime : row.stack.back().fitted_end;
  Nanos begin = std::max(zone.time, row.written_until);
  Nanos end = zone.value;
  // Without this bound, a row of zones that each overlap the next would drift.
  if ((zone.flags & ImportEvent::kIsOpen) == 0) end += std::min(begin - zone.time, streams_.catalog.time_tolerance);
  if (end > latest_end) {
    begin = std::max(row.written_until, begin - (end - latest_end));
    end = latest_end;
  }
  return {begin, std::max(begin, end)};
}

/// Unfinished zones are all cut at once, so a zone can stay unfinished only inside unfinished zones that end with it.
uint8_t Nesting::flags_in(const Row& row, const ImportEvent& zone) {
  if ((zone.flags & ImportEvent::kIsOpen) == 0 || row.stack.empty()) return zone.flags;
  if ((row.stack.back().flags & ImportEvent::kIsOpen) != 0 && row.stack.back().end == zone.value) return zone.flags;
  streams_.catalog.report("an unfinished zone inside one that goes on counts as finished", zone.position);
  return zone.flags & static_cast<uint8_t>(~ImportEvent::kIsOpen);
}

uint32_t Nesting::add_zone(const ImportEvent& zone) {
  constexpr size_t kMostRows = 1024;
  TrackWriter& writer = streams_.part_of(zone.thread).writer;
  std::vector<Row>& rows = rows_of(zone.thread);
  Row* best = nullptr;
  size_t best_depth = 0;
  Nanos latest_parent = kStartOfTime;
  bool overlaps = false;
  for (Row& row : rows) {
    while (!row.stack.empty() && ends_before(row.stack.back(), zone)) close_one(writer, row);
    const std::optional<size_t> depth = depth_in(row, zone);
    overlaps |= !depth;
    if (!depth) continue;
    const Nanos parents_begin = *depth != 0 ? row.stack[*depth - 1].begin : kStartOfTime;
    if (best != nullptr && parents_begin <= latest_parent) continue;
    best = &row;
    best_depth = *depth;
    latest_parent = parents_begin;
  }
  if (best == nullptr) {
    const uint32_t track = rows.size() < kMostRows ? streams_.add_overlap_track(zone.thread, zone.time) : 0;
    if (track == 0) {
      streams_.catalog.report("a zone past the limit of 1,024 that partly overlap on one thread was skipped",
                              zone.position);
      return 0;
    }
    best = &rows.emplace_back(Row{track});
  }
  while (best->stack.size() > best_depth) close_one(writer, *best);
  if (overlaps && best != rows.data() && best->stack.empty())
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
  Row& row = rows_of(thread)[0];
  while (!row.stack.empty() && row.stack.back().fitted_end < time) close_one(streams_.part_of(thread).writer, row);
  row.written_until = std::max(row.written_until, time);
}

void Nesting::finish() {
  for (uint32_t thread = 0; thread < threads_.size(); ++thread) {
    for (Row& row : threads_[thread]) {
      while (!row.stack.empty()) close_one(streams_.part_of(thread).writer, row);
    }
  }
}

}  // namespace kymo::formats
