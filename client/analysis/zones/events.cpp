#include "client/analysis/zones/events.hpp"

namespace kymo::analysis {
namespace {

constexpr uint64_t kFirstThreadTrack = uint64_t{1} << 32U;

bool is_listed(const EventFilter& filter, SeriesKind kind) {
  if (!filter.text.is_empty()) return kind == SeriesKind::messages;
  switch (kind) {
    case SeriesKind::counter: return filter.counters;
    case SeriesKind::frames: return filter.frames;
    case SeriesKind::messages: return filter.messages;
    case SeriesKind::departures:
    case SeriesKind::images:
    case SeriesKind::chart:
    case SeriesKind::load:
    case SeriesKind::interrupts:
    case SeriesKind::migrations: return false;
    default: return filter.zones;
  }
}

/// Merges one page. It opens the nodes of all tracks, nearest first, until no remaining node could add to the page.
class Merger {
 public:
  Merger(Reader& reader, const Snapshot& snapshot, const EventFilter& filter, EventPosition from, bool backwards,
         size_t most)
      : reader_(reader), snapshot_(snapshot), filter_(filter), from_(from), backwards_(backwards), most_(most) {}

  void add_nodes(uint64_t track, const std::vector<NodeRef>& refs, uint64_t earlier = 0) {
    for (const NodeRef& ref : refs) {
      const uint64_t before = std::exchange(earlier, earlier + ref.count);
      if (backwards_ ? ref.begin > from_.time : ref.end < from_.time) continue;
      waiting_.push_back(
          {backwards_ ? -std::min(ref.end, from_.time) : std::max(ref.begin, from_.time), track, before, ref});
      std::push_heap(waiting_.begin(), waiting_.end());
    }
  }

  std::vector<Event> run(const OnProgress& on_progress) {
    const Nanos start = std::clamp(from_.time, snapshot_.begin, snapshot_.end);
    const auto length = static_cast<double>(backwards_ ? snapshot_.begin - start - 1 : snapshot_.end - start + 1);
    while (!waiting_.empty()) {
      std::pop_heap(waiting_.begin(), waiting_.end());
      const Node node = std::move(waiting_.back());
      waiting_.pop_back();
      const Nanos time = backwards_ ? -node.distance : node.distance;
      if (is_full() && (backwards_ ? time < found_[0].event.position.time : time > found_[0].event.position.time))
        break;
      if (on_progress && !on_progress(static_cast<double>(time - start) / length)) break;
      if (node.track >= kFirstThreadTrack) open_zones(node);
      if (node.track < kFirstThreadTrack) open_points(node);
    }
    std::vector<Event> events;
    events.reserve(found_.size());
    for (Found& each : found_) {
      if (each.leaf) {
        const FoundZone& zone = *each.event.zone;
        each.event.zone = follow_zone(reader_, *snapshot_.tracks[each.event.track], *each.leaf, zone.depth,
                                      {.begin = zone.begin, .end = zone.end, .label = zone.label, .continues = true});
      }
      events.push_back(std::move(each.event));
    }
    std::sort(events.begin(), events.end(),
              [](const Event& left, const Event& right) { return left.position < right.position; });
    return events;
  }

 private:
  struct Node {
    Nanos distance;
    uint64_t track;
    uint64_t earlier;
    NodeRef ref;
    bool operator<(const Node& other) const { return distance > other.distance; }
  };
  struct Found {
    Event event;
    std::optional<NodeRef> leaf;  // set if the zone continues beyond this leaf
  };

  [[nodiscard]] bool is_full() const { return found_.size() == most_; }
  [[nodiscard]] bool is_nearer(const EventPosition& one, const EventPosition& other) const {
    return backwards_ ? other < one : one < other;
  }
  [[nodiscard]] bool would_keep(const EventPosition& position) const {
    return (position < from_) == backwards_ && (!is_full() || is_nearer(position, found_[0].event.position));
  }

  /// `found_` is a heap with the farthest on top.
  void keep(Found found) {
    const auto order = [&](const Found& one, const Found& other) {
      return is_nearer(one.event.position, other.event.position);
    };
    if (is_full()) {
      std::pop_heap(found_.begin(), found_.end(), order);
      found_.pop_back();
    }
    found_.push_back(std::move(found));
    std::push_heap(found_.begin(), found_.end(), order);
  }

  void open_points(const Node& node) {
    if (node.ref.level != 0) return add_nodes(node.track, reader_.point_node(node.ref)->children, node.earlier);
    const auto leaf = reader_.points(node.ref);
    for (size_t step = 0, count = leaf->points.size(); step < count; ++step) {
      const auto serial = static_cast<uint32_t>(backwards_ ? count - 1 - step : step);
      const Point& point = leaf->points[serial];
      const EventPosition position{point.time, node.track, node.earlier, serial};
      if (would_keep(position) && filter_.text.matches(point.text))
        keep({{position, point.track, std::nullopt, SeriesIndex(node.track), point}});
    }
  }

  /// Each zone's depth and index in its row, in the order in which the zones began.
  static std::vector<std::pair<uint32_t, uint32_t>> in_order(const ZoneLeaf& leaf) {
    std::vector<std::pair<uint32_t, uint32_t>> order;
    std::vector<uint32_t> next(leaf.rows.size());
    for (uint32_t depth = 0; depth != 0 || (!next.empty() && next[0] < leaf.rows[0].size());) {
      const bool has_more = depth < next.size() && next[depth] < leaf.rows[depth].size() &&
                            (depth == 0 || leaf.rows[depth][next[depth]].parent == next[depth - 1] - 1);
      if (has_more) order.emplace_back(depth, next[depth]++);
      depth = has_more ? depth + 1 : depth - 1;
    }
    return order;
  }

  void open_zones(const Node& node) {
    if (node.ref.level != 0) return add_nodes(node.track, reader_.zone_node(node.ref)->children, node.earlier);
    const auto leaf = reader_.zones(node.ref);
    const auto order = in_order(*leaf);
    for (size_t step = 0; step < order.size(); ++step) {
      const auto serial = static_cast<uint32_t>(backwards_ ? order.size() - 1 - step : step);
      const auto [depth, index] = order[serial];
      const Zone& zone = leaf->rows[depth][index];
      // A zone that began before the capture, or in a gap, is listed where it is first seen.
      const EventPosition position{std::max(zone.begin, node.ref.begin), node.track, node.earlier, serial};
      if (zone.inherited || !would_keep(position)) continue;
      keep({{position, TrackIndex(node.track), FoundZone{depth, zone.label, zone.begin, zone.end, zone.unfinished}},
            zone.continues ? std::optional(node.ref) : std::nullopt});
    }
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  const EventFilter& filter_;
  EventPosition from_;
  bool backwards_;
  size_t most_;
  std::vector<Node> waiting_;
  std::vector<Found> found_;
};

}  // namespace

std::vector<Event> events_near(Reader& reader, const Snapshot& snapshot, const EventFilter& filter, EventPosition from,
                               bool backwards, size_t most, const OnProgress& on_progress) {
  if (most == 0) return {};
  Merger merger(reader, snapshot, filter, from, backwards, most);
  for (const SeriesIndex series_index : snapshot.series.indices()) {
    const Series& series = *snapshot.series[series_index];
    // Like the context switches, the kernel's wake-ups would outnumber the program's own events.
    const bool has_wake_ups = is_link(series.kind) && snapshot.tracks[series.track]->kind == TrackKind::schedule;
    if (is_listed(filter, series.kind) && !has_wake_ups && series.signal != Signal::plot)
      merger.add_nodes(series_index, series.roots);
  }
  for (TrackIndex track_index{0}; filter.zones && filter.text.is_empty() && track_index < snapshot.tracks.size();
       ++track_index) {
    if (snapshot.tracks[track_index]->traits().has_listed_zones)
      merger.add_nodes(kFirstThreadTrack + track_index, snapshot.tracks[track_index]->roots);
  }
  return merger.run(on_progress);
}

}  // namespace kymo::analysis
