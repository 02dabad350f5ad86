// The column of track names: clicks, drags that reorder, and its menu.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Handles the button that enlarges a chart. Returns true while the pointer is on the button.
bool use_enlarge_button(const WindowStyle& style, const TimelineAreas& areas, const TrackHeader& header, bool released,
                        TimelinePanel& panel, TrackArea& track_area) {
  const DisplayKind kind = header.id.kind;
  if ((!header.id.traits().is_chart && kind != DisplayKind::frames) ||
      (header.collapsed && kind != DisplayKind::chart_family))
    return false;
  const float bottom = std::min(at(areas.plot.top, header.top + header.height), areas.plot.bottom) - style(4);
  panel.enlarge_button = {areas.names.right - style(26), bottom - style(20), areas.names.right - style(6), bottom};
  panel.is_enlarged = track_area.choices().enlarged.contains(header.key);
  if (!panel.enlarge_button->contains(ImGui::GetIO().MousePos)) return false;
  tooltip(style, panel.is_enlarged ? "Back to its usual height" : "Enlarge this chart");
  if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left)) flip(track_area.edit_choices().enlarged, header.key);
  return true;
}

}  // namespace

void names_panel(const WindowStyle& style, const TimelineAreas& areas, TimelinePanel& panel, Document& document,
                 CommandWidgets& commands, ControlPositions& positions) {
  Timeline& timeline = document.timeline();
  const bool released = cover("names", {areas.names.left, areas.names.top, areas.values.right, areas.names.bottom});
  const auto y = static_cast<int>(std::clamp(ImGui::GetIO().MousePos.y - areas.names.top, 0.0F, areas.names.height()));
  const TrackHeader* header = timeline.scene().header_at(y);
  const bool is_on_track = header != nullptr;
  if (ImGui::IsItemActivated()) panel.dragged_track = is_on_track ? std::optional(*header) : std::nullopt;

  const bool is_dragging = was_dragged(ImGuiMouseButton_Left) &&
                           (ImGui::IsMouseDown(ImGuiMouseButton_Left) || ImGui::IsMouseReleased(ImGuiMouseButton_Left));
  panel.drop_line.reset();
  panel.enlarge_button.reset();
  if (panel.dragged_track && is_dragging && (ImGui::IsItemActive() || ImGui::IsItemDeactivated())) {
    if (is_on_track && timeline.track_area().can_move(panel.dragged_track->id, header->id)) {
      const bool goes_after = y >= header->top + header->height / 2;
      panel.drop_line = header->top + (goes_after ? header->height : 0);
      if (ImGui::IsItemDeactivated())
        timeline.edit_tracks().moves.push_back({panel.dragged_track->key, header->key, goes_after});
    }
  } else if (ImGui::IsItemHovered()) {
    handle_wheel(timeline, 0, false);
    if (is_on_track && !use_enlarge_button(style, areas, *header, released, panel, timeline.track_area())) {
      tooltip(style, header->subtitle.empty() ? header->title : header->title + ", " + header->subtitle,
              header->id.kind == DisplayKind::chart_family ? "click for each core's, drag to move, right-click for more"
              : header->can_collapse                       ? "click to fold, drag to move, right-click for more"
                                                           : "drag to move, right-click for more");
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup("track");
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && header->can_collapse)
        flip(timeline.edit_tracks().toggled, header->key);
    }
  }
  commands.popup_menu(style, "track", [&] {
    if (panel.dragged_track) commands.track_items(style, *panel.dragged_track, positions);
    ImGui::Separator();
    commands.menu_items(style, "Tracks");
  });
}

}  // namespace kymo::viewer
