// Reduces a track to one cell for each pixel column, which later becomes one texel. It descends only into nodes whose
// buckets are wider than a pixel, so a frame's cost follows the size of the window, at any zoom. Buckets are aligned to
// absolute time, so they merge exactly.
#pragma once

#include "client/capture/storage/reader.hpp"
#include "client/viewer/timeline/time_view.hpp"

namespace kymo::viewer {

/// One pixel column of one row of zones. Its weights are in pixels.
using ZoneColumn = ZoneCell<float>;

/// The rows from `first_depth` up to `end_depth`, one after another.
std::vector<ZoneColumn> zone_columns(Reader& reader, const Track& track, const TimeView& view, uint32_t first_depth,
                                     uint32_t end_depth);

std::vector<PointBucket> point_columns(Reader& reader, const Series& series, const TimeView& view);

}  // namespace kymo::viewer
