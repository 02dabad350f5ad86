// The column of track names: clicks, drags that reorder, and its menu.
#include "client/ui/panels.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

void track_menu(const Look& look, TrackId track, Workspace& workspace) {
  if (!ImGui::BeginPopup("track")) return;
  Timeline& timeline = workspace.document()->timeline;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {look(14), look(9)});
  if (ImGui::MenuItem("Hide this track")) timeline.edit_tracks().hidden.insert(track);
  const bool is_chart = track.kind == TrackKind::counter || track.kind == TrackKind::frames;
  if (ImGui::MenuItem("Enlarge this chart", nullptr, timeline.tracks().enlarged.contains(track), is_chart)) {
    flip(timeline.edit_tracks().enlarged, track);
  }
  ImGui::Separator();
  menu_items("Tracks", workspace);
  ImGui::PopStyleVar();
  ImGui::EndPopup();
}

}  // namespace

void names_panel(const Look& look, const TimelineAreas& areas, TimelinePanel& panel, Workspace& workspace) {
  Timeline& timeline = workspace.document()->timeline;
  const bool released = cover("names", {areas.names.left, areas.names.top, areas.values.right, areas.names.bottom});
  const auto y = static_cast<int>(std::clamp(ImGui::GetIO().MousePos.y - areas.names.top, 0.0F, areas.names.height()));
  const std::vector<TrackHeader>& headers = timeline.scene().list.headers;
  const auto header =
      std::find_if(headers.begin(), headers.end(), [&](const TrackHeader& each) { return y < each.top + each.height; });
  const bool is_on_track = header != headers.end();
  if (ImGui::IsItemActivated()) panel.gripped_track = is_on_track ? std::optional(header->id) : std::nullopt;

  const bool is_dragging = was_dragged(ImGuiMouseButton_Left) &&
                           (ImGui::IsMouseDown(ImGuiMouseButton_Left) || ImGui::IsMouseReleased(ImGuiMouseButton_Left));
  panel.drop_line.reset();
  if (panel.gripped_track && is_dragging && (ImGui::IsItemActive() || ImGui::IsItemDeactivated())) {
    if (is_on_track && timeline.can_move(*panel.gripped_track, header->id)) {
      const bool goes_after = y >= header->top + header->height / 2;
      panel.drop_line = header->top + (goes_after ? header->height : 0);
      if (ImGui::IsItemDeactivated())
        timeline.edit_tracks().moves.push_back({*panel.gripped_track, header->id, goes_after});
    }
  } else if (ImGui::IsItemHovered()) {
    turn_wheel(timeline, 0, false);
    if (is_on_track) {
      tooltip(look, header->subtitle.empty() ? header->title : header->title + ", " + header->subtitle,
              header->can_collapse ? "click to fold, drag to move, right-click for more"
                                   : "drag to move, right-click for more");
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup("track");
      if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && header->can_collapse)
        flip(timeline.edit_tracks().toggled, header->id);
    }
  }
  track_menu(look, panel.gripped_track.value_or(TrackId{}), workspace);
}

}  // namespace kymo
