// A cut keeps a carrier's runs from beyond its range, since they say in which task a wait that crosses an edge was. It
// must not keep the copies of zones from there: the user has cut those zones away.
#pragma once

#include "client/analysis/zones/zone_lookup.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::formats {

/// Removes from one carrier's blocks the copies that lie wholly outside a range.
class CopyFilter {
 public:
  CopyFilter(Reader& reader, const Track& carrier, Range range);

  /// Takes the carrier's blocks in order. Returns false if the block cannot be used, since an earlier one is missing.
  bool apply(Block& block);

 private:
  /// Follows the begin of a zone, and returns whether the zone is kept.
  bool begin(Nanos time);

  Range range_;
  std::vector<FoundZone> at_start_;  // the zones that are open at the range's start
  uint32_t depth_ = 0;
  uint32_t kept_depth_ = 0;  // how many of the open zones are kept, from the outermost on
};

}  // namespace kymo::formats
