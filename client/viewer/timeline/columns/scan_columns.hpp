// Reduces the results of a scan (Find, or the row of a function or a line) to flags for each pixel column. It reads the
// cached 256-bucket map of each node whose buckets fit in a pixel, and the zones of the other leaves, so the picture is
// exact at any zoom. Parts that have not been scanned yet stay blank. client/analysis/search/node_scan.hpp explains the
// maps.
#pragma once

#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/search/zone_search.hpp"
#include "client/viewer/timeline/time_view.hpp"

namespace kymo::viewer {

/// One byte per column, nonzero where there is a match. The rows from `first_depth` up to `end_depth` follow one
/// another, or with `are_joined` are merged into one row.
std::vector<uint8_t> match_columns(Reader& reader, const ZoneSearch& find, const NodeScan::TrackPointer& thread,
                                   const TimeView& view, uint32_t first_depth, uint32_t end_depth, bool are_joined);

/// Merges the track's flags into `columns`. All the leaves that a picture reads must fit in the cache at once, so once
/// `leaves_left` is 0 it uses the leaves' maps, which are coarser than the pixels.
void add_function_columns(Reader& reader, const FunctionScan& scan, const NodeScan::TrackPointer& thread,
                          const TimeView& view, std::span<uint8_t> columns, size_t& leaves_left);

}  // namespace kymo::viewer
