// Goes through the leaves of a track, or its zones at one depth, around a range of time. The cost follows what is
// visited, so these suit short ranges and searches that stop early.
//
// Each function visits what touches the range, including its end. It returns false if `visit` has stopped it by
// returning false, or if a non-blocking Reader has had a cache miss.
#pragma once

#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

enum class WalkOrder : bool { forwards, backwards };

bool visit_leaves_in(Reader& reader, const Track& track, Range range, WalkOrder order,
                     const std::function<bool(const NodeRef&, const ZoneLeaf&)>& visit);

/// A zone that spans leaves is visited in each of them.
bool visit_row(Reader& reader, const Track& track, uint32_t depth, Range range, WalkOrder order,
               const std::function<bool(const NodeRef&, const ZoneLeaf&, const Zone&)>& visit);

/// The zones of one of a leaf's rows that touch the range.
std::span<const Zone> zones_touching(std::span<const Zone> row, Range range);

/// The part of the range that the leaf `ref` has of the zone. It may be empty.
inline Range part_in_leaf(const NodeRef& ref, const Zone& zone, Range range = {}) {
  const Nanos from = std::max({zone.begin, ref.begin, range.from});
  return {from, std::max(from, std::min(zone.end, range.to))};
}

/// Whether the range has so few of the track's leaves that a non-blocking reader can expect to find them in the cache
/// together.
bool has_few_leaves(Reader& reader, const Track& track, Range range);

}  // namespace kymo::analysis
