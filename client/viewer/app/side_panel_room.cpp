#include "client/viewer/app/side_panel_room.hpp"

#include <imgui.h>

namespace kymo::viewer {
namespace {

/// Whether the caret and the selection stay in view if the plot is cut to `width`.
bool survives_cropping(const Timeline& timeline, int width) {
  const Scene& scene = timeline.scene();
  if (scene.caret_x.value_or(0) >= width) return false;
  if (!scene.selected || !scene.selected->box) return true;
  const Box& box = *scene.selected->box;
  return box.left < width && (box.right <= width || box.right >= timeline.view().width());
}

}  // namespace

void SidePanelRoom::update(bool has_details, bool has_menu) {
  const ImGuiIO& io = ImGui::GetIO();
  const bool is_busy = has_menu || ImGui::IsAnyMouseDown();
  const bool may_double = ImGui::GetTime() - io.MouseClickedTime[ImGuiMouseButton_Left] <= io.MouseDoubleClickTime;
  const bool differs = has_details != is_taken_;
  was_held_ = std::exchange(is_held_, differs && (is_busy || may_double));
  waits_for_time_ = is_held_ && !is_busy;
  has_changed_ = differs && !is_held_;
  if (has_changed_) is_taken_ = has_details;
}

void SidePanelRoom::keep_view_still(Timeline& timeline, const TimelineAreas& areas, const Style& style) {
  const bool has_same_left = std::exchange(plot_left_, areas.plot.left) == areas.plot.left;
  if (!has_changed_) return;
  const TimeView view = timeline.view();
  const Snapshot& snapshot = *timeline.scene().snapshot;
  const auto width = static_cast<int>(areas.plot.width());
  const bool can_keep = has_same_left && width != view.width() && timeline.viewport().chosen_range() &&
                        (view.range().from > snapshot.begin || view.range().to < snapshot.end);
  const bool keeps = can_keep && (is_taken_ ? was_held_ && survives_cropping(timeline, width) : has_cropped_);
  has_cropped_ = keeps && is_taken_;
  if (!keeps) return;
  fit(timeline, areas, style);
  timeline.viewport().restore({view.time_at(0), view.time_at(width)});
}

}  // namespace kymo::viewer
