#include "client/analysis/scan/leaf_zones.hpp"

#include "client/analysis/waits/queue_time.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {
namespace {

/// The zones that end in the leaf are the first of their rows, and all but perhaps one.
size_t count_ending(const std::vector<Zone>& row) {
  return row.size() - (!row.empty() && row.back().continues ? 1 : 0);
}

/// The id of the zone at `depth` that is open at the end of the leaf `after`. `id` starts as that of the first zone
/// under `refs`, and is past their last if the zone does not end there.
bool find_id_at_end(Reader& reader, const std::vector<NodeRef>& refs, const NodeRef& after, uint32_t depth,
                    uint64_t& id) {
  for (const NodeRef& ref : refs) {
    if (ref.extent.offset > after.extent.offset && ref.min_depth <= depth) {
      if (ref.level == 0) {
        const auto leaf = reader.zones(ref);
        for (size_t above = 0; above < std::min<size_t>(depth, leaf->rows.size()); ++above)
          id += count_ending(leaf->rows[above]);
        return true;
      }
      if (uint64_t inner = id; find_id_at_end(reader, reader.zone_node(ref)->children, after, depth, inner)) {
        id = inner;
        return true;
      }
    }
    id += ref.count;
  }
  return false;
}

}  // namespace

LeafSource::LeafSource(Reader blocking_reader, const Snapshot& whole) : reader(blocking_reader), snapshot(whole) {
  uint64_t id = 1;
  for (const auto& track : snapshot.tracks) {
    first_ids.push_back(id);
    for (const NodeRef& ref : track->roots) id += ref.count;
    // A live track's open zones have not ended in any leaf.
    id += track->stack.size();
  }
  first_ids.push_back(id);
}

LeafZones::LeafZones(LeafSource& source, TrackIndex track_index, NodeRef leaf_ref, uint64_t first_id)
    : track(track_index),
      ref(std::move(leaf_ref)),
      leaf(source.reader.zones(ref)),
      source_(source),
      track_(*source.snapshot.tracks[track]),
      is_imported_(source.snapshot.streams[track_.stream].is_imported && track_.traits().has_listed_zones),
      row_starts_{0},
      row_ids_{first_id},
      long_zones_(leaf->rows.size()) {
  for (const std::vector<Zone>& row : leaf->rows) {
    row_starts_.push_back(row_starts_.back() + row.size());
    row_ids_.push_back(row_ids_.back() + count_ending(row));
  }
}

LongZone& LeafZones::long_zone(Position at) {
  constexpr size_t kMostWeight = size_t{32} << 20U;
  const Zone& part = zone(at);
  std::shared_ptr<LongZone>& known = long_zones_[at.depth][part.inherited ? 0 : 1];
  if (known != nullptr) return *known;
  if (source_.long_zone_weight > kMostWeight) {
    source_.long_zones.clear();
    source_.long_zone_weight = 0;
  }
  std::shared_ptr<LongZone>& shared = source_.long_zones[{track, at.depth, part.begin}];
  if (shared == nullptr) {
    shared = std::make_shared<LongZone>(LongZone{follow_zone(source_.reader, track_, ref, at.depth, part)});
    source_.long_zone_weight += 2 * sizeof(LongZone);
  }
  return *(known = shared);
}

int64_t LeafZones::id(Position at) {
  if (!zone(at).continues) return static_cast<int64_t>(row_ids_[at.depth] + at.index);
  std::optional<int64_t>& known = long_zone(at).id;
  if (!known) {
    uint64_t found = source_.first_ids[track];
    if (!find_id_at_end(source_.reader, track_.roots, ref, at.depth, found)) found += at.depth;
    known = static_cast<int64_t>(found);
  }
  return *known;
}

const std::vector<ZoneDetail>& LeafZones::details_of_long(Position at) {
  LongZone& known = long_zone(at);
  if (known.details) return *known.details;
  known.details.emplace();
  if (std::ranges::none_of(track_.roots,
                           [&](const NodeRef& root) { return (root.details & NodeRef::depth_bit(at.depth)) != 0; }))
    return *known.details;
  if (std::optional<ZoneFacts> facts =
          zone_facts(source_.reader, track_, known.whole, {LongZone::kMostDetails, SIZE_MAX})) {
    known.details = std::move(facts->details);
    source_.has_cut_details |= facts->has_more_details;
  }
  for (const ZoneDetail& detail : *known.details) source_.long_zone_weight += sizeof detail + detail.text.size();
  return *known.details;
}

void LeafZones::link_details() {
  first_details_.resize(row_starts_.back());
  next_details_.resize(leaf->details.size());
  for (auto next = static_cast<uint32_t>(leaf->details.size()); next != 0; --next) {
    const ZoneDetail& detail = leaf->details[next - 1];
    next_details_[next - 1] = std::exchange(first_details_[flat({detail.depth, detail.index})], next);
  }
}

void LeafZones::sum_callees() {
  callee_times_.resize(row_starts_.back());
  for (uint32_t depth = 1; depth < leaf->rows.size(); ++depth) {
    for (const Zone& callee : leaf->rows[depth])
      callee_times_[flat({depth - 1, callee.parent})] += callee.end - std::max(callee.begin, ref.begin);
  }
  if (const Track* states = task_states_of(source_.snapshot, track_)) {
    visit_queue_stays(source_.reader, *states, ref, *leaf, {}, [&](const QueueStay& stay) {
      callee_times_[flat({stay.depth, static_cast<uint32_t>(stay.index)})] += stay.range.to - stay.range.from;
    });
  }
}

Nanos LeafZones::self_time(Position at) {
  const Zone& part = zone(at);
  if (!part.inherited && !part.continues) {
    if (callee_times_.empty()) sum_callees();
    // A span calls nothing, and may be stored at its end.
    return part.end - (track_.kind == TrackKind::spans ? part.begin : std::max(part.begin, ref.begin)) -
           callee_times_[flat(at)];
  }
  LongZone& known = long_zone(at);
  if (!known.self) {
    const Track* states = task_states_of(source_.snapshot, track_);
    known.self = analysis::self_time(source_.reader, track_, known.whole) -
                 (states != nullptr ? own_queue_time(source_.reader, track_, *states, known.whole) : 0);
  }
  return *known.self;
}

std::optional<LeafZones::Position> LeafZones::position_of(uint64_t zone_id) const {
  if (zone_id < row_ids_[0]) return std::nullopt;
  if (zone_id < row_ids_.back()) {
    const auto depth = static_cast<uint32_t>(std::ranges::upper_bound(row_ids_, zone_id) - row_ids_.begin() - 1);
    return {{depth, static_cast<uint32_t>(zone_id - row_ids_[depth])}};
  }
  const uint64_t depth = zone_id - row_ids_.back();
  const bool is_open = ref.end == track_.roots.back().end && ref.resident != nullptr && depth < leaf->rows.size() &&
                       leaf->rows[depth].back().continues;
  if (!is_open) return std::nullopt;
  return {{static_cast<uint32_t>(depth), static_cast<uint32_t>(leaf->rows[depth].size() - 1)}};
}

std::optional<LeafZones::Position> LeafZones::innermost_at(Nanos time) const {
  std::optional<Position> innermost;
  for (uint32_t depth = 0; depth < leaf->rows.size(); ++depth) {
    const std::vector<Zone>& row = leaf->rows[depth];
    const auto after = std::ranges::partition_point(row, [&](const Zone& each) { return each.begin <= time; });
    if (after == row.begin() || after[-1].end <= time) break;
    innermost = {depth, static_cast<uint32_t>(after - row.begin() - 1)};
  }
  return innermost;
}

void BeginOrderWalk::start(const ZoneLeaf& leaf, Range range) {
  leaf_ = &leaf;
  depth_ = 0;
  until_ = range.to;
  next_.clear();
  for (const std::vector<Zone>& row : leaf.rows) {
    const auto first = std::ranges::partition_point(row, [&](const Zone& zone) { return zone.end < range.from; });
    next_.push_back(static_cast<uint32_t>(first - row.begin()));
  }
}

}  // namespace kymo::analysis
