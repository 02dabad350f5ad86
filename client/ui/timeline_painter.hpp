#pragma once

#include "client/timeline/timeline.hpp"
#include "client/ui/canvas.hpp"

namespace kymo {

/// The parts of the timeline, side by side under the ruler.
struct TimelineAreas {
  TimelineAreas() = default;
  /// A picture has neither values nor a scroll bar.
  TimelineAreas(const Look& look, const Area& whole, bool is_picture);

  Area all;
  Area ruler;  // above the plot only
  Area names;
  Area values;
  Area plot;
  Area scroll_bar;
};

/// Tells the timeline how much room it has.
void fit(Timeline& timeline, const TimelineAreas& areas, const Look& look);

/// Where the scroll bar's handle is. Empty when everything fits.
Area scroll_handle(const Scene& scene, const TimelineAreas& areas);

void paint_timeline(Canvas& canvas, const Scene& scene, const TimelineAreas& areas);

}  // namespace kymo
