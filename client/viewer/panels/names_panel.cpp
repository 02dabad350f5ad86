// The column of track names: clicks, drags that reorder, and its menu.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/describe/machine_description.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

/// Handles the button that enlarges a chart. Returns true while the pointer is on the button.
bool use_enlarge_button(const WindowStyle& style, const TimelineAreas& areas, const TrackHeader& header, bool released,
                        TimelinePanel& panel, TrackArea& track_area) {
  const DisplayKind kind = header.id.kind;
  const bool is_single = (header.id.traits().is_chart || kind == DisplayKind::frames) && !header.collapsed;
  if (!is_single && kind != DisplayKind::chart_family && (kind != DisplayKind::counter_group || !header.collapsed))
    return false;
  const float bottom = std::min(at(areas.plot.top, header.top + header.height), areas.plot.bottom) - style(4);
  panel.enlarge_button = {areas.names.right - style(26), bottom - style(20), areas.names.right - style(6), bottom};
  panel.is_enlarged = track_area.choices().enlarged.contains(header.key);
  if (!panel.enlarge_button->contains(ImGui::GetIO().MousePos)) return false;
  tooltip(style, panel.is_enlarged ? "Back to its usual height" : "Enlarge this chart");
  if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left)) flip(track_area.edit_choices().enlarged, header.key);
  return true;
}

/// Handles a drag of a track's name over `target`. On the middle of a chart, a counter joins that chart.
void drag_name(const TrackHeader& target, int y, TimelinePanel& panel, TrackArea& track_area) {
  const TrackHeader& dragged = *panel.dragged_track;
  const int inside = y - target.top;
  if (4 * inside > target.height && 4 * inside < 3 * target.height &&
      track_area.can_share_chart(dragged.id, target.id)) {
    panel.drop_line = target.top;
    panel.drop_height = target.height;
    if (ImGui::IsItemDeactivated()) track_area.share_chart(dragged.id, target.id);
  } else if (track_area.can_move(dragged.id, target.id)) {
    const bool goes_after = 2 * inside >= target.height;
    panel.drop_line = target.top + (goes_after ? target.height : 0);
    if (ImGui::IsItemDeactivated()) track_area.edit_choices().moves.push_back({dragged.key, target.key, goes_after});
  }
}

const char* name_hint(const TrackHeader& header) {
  if (header.id.kind == DisplayKind::chart_family) return "click for each core's, drag to move, right-click for more";
  if (header.id.kind == DisplayKind::counter)
    return "click to fold, drag onto a chart to share it, right-click for more";
  if (!header.can_collapse) return "right-click for more";
  return header.collapsed ? "click to unfold, drag to move, right-click for more"
                          : "click to fold, drag to move, right-click for more";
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
  panel.drop_height = 0;
  panel.enlarge_button.reset();
  panel.pointed_machine.reset();
  if (panel.dragged_track && is_dragging && (ImGui::IsItemActive() || ImGui::IsItemDeactivated())) {
    if (is_on_track) drag_name(*header, y, panel, timeline.track_area());
  } else if (ImGui::IsItemHovered()) {
    handle_wheel(timeline, 0, false);
    if (is_on_track && !use_enlarge_button(style, areas, *header, released, panel, timeline.track_area())) {
      if (header->id.kind == DisplayKind::machine) {
        panel.pointed_machine = describe_machine(*timeline.scene().snapshot, header->id.machine_index());
      } else {
        tooltip(style, header->subtitle.empty() ? header->title : header->title + ", " + header->subtitle,
                name_hint(*header));
      }
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup("track");
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && header->can_collapse)
        timeline.track_area().toggle(header->id);
    }
  }
  commands.popup_menu(style, "track", [&] {
    if (panel.dragged_track) commands.track_items(style, *panel.dragged_track, positions);
    ImGui::Separator();
    panel.dragged_track ? commands.submenu(style, "Tracks") : commands.menu_items(style, "Tracks");
  });
}

}  // namespace kymo::viewer
