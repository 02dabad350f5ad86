#include "client/analysis/search/function_scan.hpp"

namespace kymo::analysis {

std::span<const Zone> touching(std::span<const Zone> row, Range range) {
  const auto first =
      std::partition_point(row.begin(), row.end(), [&](const Zone& zone) { return zone.end < range.from; });
  return {first, std::partition_point(first, row.end(), [&](const Zone& zone) { return zone.begin < range.to; })};
}

bool FunctionScan::any_leaf(Reader& reader, const std::vector<NodeRef>& refs, Range range,
                            const std::function<bool(const NodeRef&)>& visit) const {
  return std::any_of(refs.begin(), refs.end(), [&](const NodeRef& ref) {
    const auto node = ref.begin < range.to && ref.end >= range.from ? reader.zone_node(ref) : nullptr;
    return node != nullptr && may_hold(*node) &&
           (ref.level == 0 ? visit(ref) : any_leaf(reader, node->children, range, visit));
  });
}

std::vector<TrackIndex> FunctionScan::threads_in(Reader& reader, const Snapshot& snapshot, Range range,
                                                 size_t most) const {
  std::vector<TrackIndex> track_indices;
  for (TrackIndex track_index{0}; track_index < snapshot.tracks.size() && track_indices.size() < most; ++track_index) {
    const TrackKind kind = snapshot.tracks[track_index]->kind;
    if ((traits_of(kind).has_listed_zones || kind == TrackKind::samples) &&
        any_leaf(reader, snapshot.tracks[track_index]->roots, range, [](const NodeRef&) { return true; }))
      track_indices.push_back(track_index);
  }
  return track_indices;
}

void FunctionScan::visit_stretches(const Dictionary& dictionary, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                                   const Visit& visit) const {
  const auto has_name = [&](const Zone& zone) { return wants(dictionary.label(zone.label)); };
  const auto start_if = [](bool starts) { return starts ? NodeMap::kOneStart : uint8_t{0}; };
  for (size_t depth = 0; depth < leaf.rows.size(); ++depth) {
    std::span<const Zone> callees;
    if (depth + 1 < leaf.rows.size()) callees = touching(leaf.rows[depth + 1], range);
    auto callee = callees.begin();
    for (const Zone& zone : touching(leaf.rows[depth], range)) {
      if (!has_name(zone)) continue;
      const auto index = static_cast<size_t>(&zone - leaf.rows[depth].data());
      while (callee != callees.end() && callee->parent < index) ++callee;
      Nanos time = std::max(zone.begin, ref.begin);
      // Callees before the range were skipped, so a stretch that reaches back there starts nowhere that is known.
      bool starts = !zone.inherited && time >= range.from;
      bool has_callees = false;
      for (; callee != callees.end() && callee->parent == index; ++callee) {
        if (callee->begin > time) visit(time, callee->begin, kRunning | start_if(starts));
        if (!has_name(*callee))
          visit(std::max(callee->begin, ref.begin), callee->end, kSuspended | start_if(!callee->inherited));
        time = callee->end;
        starts = has_callees = true;
      }
      if (zone.end > time || !has_callees) visit(time, zone.end, kRunning | start_if(starts));
    }
  }
}

void FunctionScan::scan_leaf(Reader& reader, const Track& /*thread*/, const NodeRef& ref, const ZoneLeaf& leaf,
                             NodeMap& map) const {
  visit_stretches(reader.dictionary(), ref, leaf, {},
                  [&](Nanos begin, Nanos end, uint8_t flags) { map.cover(0, begin, end, flags); });
}

std::pair<const Zone*, uint32_t> FunctionScan::innermost_in(const Dictionary& dictionary, const ZoneLeaf& leaf,
                                                            Range range) const {
  for (auto depth = static_cast<uint32_t>(leaf.rows.size()); depth-- != 0;) {
    for (const Zone& zone : touching(leaf.rows[depth], range)) {
      if (wants(dictionary.label(zone.label)) && range.overlaps(zone.begin, zone.end)) return {&zone, depth};
    }
  }
  return {};
}

std::optional<FoundZone> FunctionScan::call_in(Reader& reader, const Track& track, Range range) const {
  std::optional<FoundZone> found;
  any_leaf(reader, track.roots, range, [&](const NodeRef& ref) {
    const auto leaf = reader.zones(ref);
    if (leaf == nullptr) return true;
    const auto [zone, depth] = innermost_in(reader.dictionary(), *leaf, range);
    if (zone != nullptr) found = follow_zone(reader, track, ref, depth, *zone);
    return zone != nullptr;
  });
  return found;
}

}  // namespace kymo::analysis
