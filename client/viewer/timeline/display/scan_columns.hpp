// Reduces what a scan finds to flags for each pixel column. Parts that have not been scanned yet stay blank.
#pragma once

#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/search/zone_search.hpp"
#include "client/viewer/timeline/time_view.hpp"

namespace kymo::viewer {

/// Not 0 where a match is. The rows from `first_depth` up to `end_depth` follow one another, or if `are_joined` all go
/// into one.
std::vector<uint8_t> match_columns(Reader& reader, const ZoneSearch& search, const NodeScan::TrackPointer& thread,
                                   const TimeView& view, uint32_t first_depth, uint32_t end_depth, bool are_joined);

/// Joins the thread's flags into `columns`. All the leaves that a picture reads must fit in the cache at once, so
/// when none are left it makes do with their maps, which are coarser than the pixels.
void add_function_columns(Reader& reader, const FunctionScan& scan, const NodeScan::TrackPointer& thread,
                          const TimeView& view, std::span<uint8_t> columns, size_t& leaves_left);

}  // namespace kymo::viewer
