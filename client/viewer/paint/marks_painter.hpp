// Paints the timeline's annotations, and gives their areas for hit testing.
#pragma once

#include "client/viewer/paint/timeline_painter.hpp"

namespace kymo::viewer {

/// Markers with their distance, bookmarks and pins, over the ruler and the plot.
void paint_marks(Surface& out, const Scene& scene, const TimelineAreas& areas);

// Where each tag is painted, for hit testing.
Area marker_area(Surface& out, const Overlay& overlay, const Flag& flag, const TimelineAreas& areas);
Area bookmark_area(Surface& out, const Flag& flag, const TimelineAreas& areas);
Area pin_area(Surface& out, const Flag& flag, const TimelineAreas& areas);

}  // namespace kymo::viewer
