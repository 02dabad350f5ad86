// Reduces a track to one cell for each pixel column. It goes down into a node only where that is wider on the screen
// than its buckets, so it reads a bounded number of nodes at any zoom.
#pragma once

#include "client/capture/storage/reader.hpp"
#include "client/viewer/timeline/time_view.hpp"

namespace kymo::viewer {

/// Weights are pixels.
using ZoneColumn = ZoneCell<float>;

/// The rows from `first_depth` up to `end_depth`, one after another.
std::vector<ZoneColumn> zone_columns(Reader& reader, const Track& track, const TimeView& view, uint32_t first_depth,
                                     uint32_t end_depth);

std::vector<PointBucket> point_columns(Reader& reader, const Series& series, const TimeView& view);

}  // namespace kymo::viewer
