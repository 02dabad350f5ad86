#pragma once

#include "client/timeline/timeline.hpp"
#include "client/ui/canvas.hpp"

namespace kymo {

/// The parts of the timeline, side by side under the ruler.
struct TimelineAreas {
  TimelineAreas() = default;
  /// The overview goes in `above`. A picture has neither values nor scroll bars.
  TimelineAreas(const Look& look, const Area& whole, const Area& above, bool is_picture);

  Area all;
  Area ruler;  // above the plot only
  Area names;
  Area values;
  Area plot;
  Area scroll_bar;
  Area time_bar;
  Area overview;
  Area scale_field;
};

/// Tells the timeline how much room it has.
void fit(Timeline& timeline, const TimelineAreas& areas, const Look& look, int row = Metrics::kRow);

/// Where the scroll bar's handle is. Empty when everything fits.
Area scroll_handle(const Scene& scene, const TimelineAreas& areas);

Area time_handle(const Scene& scene, const TimelineAreas& areas);

void paint_budget_lines(const Look& look, const DisplayList& list, const Area& plot);
void paint_timeline(Canvas& canvas, const Scene& scene, const TimelineAreas& areas);

}  // namespace kymo
