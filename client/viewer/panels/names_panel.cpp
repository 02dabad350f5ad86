// The column of track names: clicks, drags that reorder, and its menu.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Handles the button that enlarges a chart. Returns true while the pointer is on the button.
bool use_enlarger(const Look& look, const TimelineAreas& areas, const TrackHeader& header, bool released,
                  TimelinePanel& panel, Timeline& timeline) {
  const DisplayKind kind = header.id.kind;
  if ((!is_chart(kind) && kind != DisplayKind::frames) || (header.collapsed && kind != DisplayKind::family))
    return false;
  const float bottom = std::min(at(areas.plot.top, header.top + header.height), areas.plot.bottom) - look(4);
  panel.enlarger = {areas.names.right - look(26), bottom - look(20), areas.names.right - look(6), bottom};
  panel.is_enlarged = timeline.tracks().enlarged.contains(header.key);
  if (!panel.enlarger->contains(ImGui::GetIO().MousePos)) return false;
  tooltip(look, panel.is_enlarged ? "Back to its usual height" : "Enlarge this chart");
  if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left)) flip(timeline.edit_tracks().enlarged, header.key);
  return true;
}

}  // namespace

void names_panel(const Look& look, const TimelineAreas& areas, TimelinePanel& panel, Document& document,
                 CommandWidgets& commands, ControlPositions& positions) {
  Timeline& timeline = document.timeline();
  const bool released = cover("names", {areas.names.left, areas.names.top, areas.values.right, areas.names.bottom});
  const auto y = static_cast<int>(std::clamp(ImGui::GetIO().MousePos.y - areas.names.top, 0.0F, areas.names.height()));
  const TrackHeader* header = timeline.scene().header_at(y);
  const bool is_on_track = header != nullptr;
  if (ImGui::IsItemActivated()) panel.gripped_track = is_on_track ? std::optional(*header) : std::nullopt;

  const bool is_dragging = was_dragged(ImGuiMouseButton_Left) &&
                           (ImGui::IsMouseDown(ImGuiMouseButton_Left) || ImGui::IsMouseReleased(ImGuiMouseButton_Left));
  panel.drop_line.reset();
  panel.enlarger.reset();
  if (panel.gripped_track && is_dragging && (ImGui::IsItemActive() || ImGui::IsItemDeactivated())) {
    if (is_on_track && timeline.can_move(panel.gripped_track->id, header->id)) {
      const bool goes_after = y >= header->top + header->height / 2;
      panel.drop_line = header->top + (goes_after ? header->height : 0);
      if (ImGui::IsItemDeactivated())
        timeline.edit_tracks().moves.push_back({panel.gripped_track->key, header->key, goes_after});
    }
  } else if (ImGui::IsItemHovered()) {
    turn_wheel(timeline, 0, false);
    if (is_on_track && !use_enlarger(look, areas, *header, released, panel, timeline)) {
      tooltip(look, header->subtitle.empty() ? header->title : header->title + ", " + header->subtitle,
              header->id.kind == DisplayKind::family ? "click for each core's, drag to move, right-click for more"
              : header->can_collapse                 ? "click to fold, drag to move, right-click for more"
                                                     : "drag to move, right-click for more");
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup("track");
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && header->can_collapse)
        flip(timeline.edit_tracks().toggled, header->key);
    }
  }
  commands.popup_menu(look, "track", [&] {
    if (panel.gripped_track) commands.track_items(look, *panel.gripped_track, positions);
    ImGui::Separator();
    commands.menu_items(look, "Tracks");
  });
}

}  // namespace kymo::viewer
