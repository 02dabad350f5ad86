#include "client/analysis/zones/row_walk.hpp"

namespace kymo::analysis {
namespace {

bool visit_leaf_refs(Reader& reader, const std::vector<NodeRef>& refs, Range range, WalkOrder order,
                     const std::function<bool(const NodeRef&)>& visit) {
  for (size_t step = 0; step < refs.size(); ++step) {
    const NodeRef& ref = refs[order == WalkOrder::forwards ? step : refs.size() - 1 - step];
    if (ref.begin > range.to || ref.end < range.from) continue;
    if (ref.level == 0) {
      if (!visit(ref)) return false;
      continue;
    }
    const auto node = reader.zone_node(ref);
    if (node == nullptr || !visit_leaf_refs(reader, node->children, range, order, visit)) return false;
  }
  return true;
}

}  // namespace

bool visit_leaves_in(Reader& reader, const Track& track, Range range, WalkOrder order,
                     const std::function<bool(const NodeRef&, const ZoneLeaf&)>& visit) {
  return visit_leaf_refs(reader, track.roots, range, order, [&](const NodeRef& ref) {
    const auto leaf = reader.zones(ref);
    return leaf != nullptr && visit(ref, *leaf);
  });
}

bool visit_row(Reader& reader, const Track& track, uint32_t depth, Range range, WalkOrder order,
               const std::function<bool(const NodeRef&, const ZoneLeaf&, const Zone&)>& visit) {
  return visit_leaves_in(reader, track, range, order, [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    if (depth >= leaf.rows.size()) return true;
    const std::span<const Zone> zones = zones_touching(leaf.rows[depth], range);
    const auto take = [&](const Zone& zone) { return visit(ref, leaf, zone); };
    return order == WalkOrder::forwards ? std::all_of(zones.begin(), zones.end(), take)
                                        : std::all_of(zones.rbegin(), zones.rend(), take);
  });
}

std::span<const Zone> zones_touching(std::span<const Zone> row, Range range) {
  const auto first =
      std::partition_point(row.begin(), row.end(), [&](const Zone& zone) { return zone.end < range.from; });
  return {first, std::partition_point(first, row.end(), [&](const Zone& zone) { return zone.begin <= range.to; })};
}

bool has_few_leaves(Reader& reader, const Track& track, Range range) {
  constexpr int kFewLeavesInRange = 32;
  int leaves = 0;
  return visit_leaf_refs(reader, track.roots, range, WalkOrder::forwards,
                         [&](const NodeRef&) { return ++leaves <= kFewLeavesInRange; });
}

}  // namespace kymo::analysis
