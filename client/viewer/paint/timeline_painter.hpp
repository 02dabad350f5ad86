// Paints a timeline's scene on any Surface, and divides the timeline's area into its parts.
#pragma once

#include "client/viewer/paint/label_areas.hpp"
#include "client/viewer/paint/surface.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// The parts of the timeline, side by side under the ruler.
struct TimelineAreas {
  static constexpr float kNamesWidth = 150;

  TimelineAreas() = default;
  /// The overview goes in `above`. `is_picture` is for printing, and leaves out the values and the scroll bars.
  /// `names_width` is before the monitor's scale.
  TimelineAreas(const Style& style, const Area& whole, const Area& above, bool is_picture,
                float names_width = kNamesWidth);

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
void fit(Timeline& timeline, const TimelineAreas& areas, const Style& style);

/// Where the scroll bar's handle is. Empty when everything fits.
Area scroll_handle(const Scene& scene, const TimelineAreas& areas);

Area time_handle(const Scene& scene, const TimelineAreas& areas);

void paint_budget_lines(Surface& surface, const DisplayList& list, const Area& plot);
/// Paints a display list's strips, budget lines and labels.
void paint_strips(Surface& surface, const DisplayList& list, const Area& plot, const Metrics& metrics,
                  std::optional<NameId> highlight, LabelAreas* labels = nullptr);
void paint_timeline(Surface& surface, const Scene& scene, const TimelineAreas& areas);

}  // namespace kymo::viewer
