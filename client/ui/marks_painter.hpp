#pragma once

#include "client/ui/timeline_painter.hpp"

namespace kymo {

/// Markers with their distance, bookmarks and pins, over the ruler and the plot.
void paint_marks(const Look& look, const Scene& scene, const TimelineAreas& areas);

// Where things are painted, for those who need to know what the pointer is on.
Area marker_area(const Look& look, const Overlay& overlay, const Flag& flag, const TimelineAreas& areas);
Area bookmark_area(const Look& look, const Flag& flag, const TimelineAreas& areas);
Area pin_area(const Look& look, const Flag& flag, const TimelineAreas& areas);

}  // namespace kymo
