#include "client/viewer/app/screen.hpp"

#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kLeastTimelineWidth = 560;
constexpr float kUsualTimelineHeight = 260;
constexpr float kLeastTimelineHeight = 120;

/// Draws the error banner at the top of `room`, and returns the banner's height.
float error_banner(const WindowStyle& style, const Area& room, std::string& error) {
  // The text is drawn first, since it sets the banner's height. The translucent background is drawn over it.
  ImGui::SetCursorScreenPos(top_left(room) + ImVec2(style(38), style(9)));
  paragraph(error, style.theme.text, room.width() - style(84));
  const Area area{room.left, room.top, room.right, last_item().bottom + style(9)};
  fill(area, ink(style.theme.danger, 0.16F));
  draw_text({area.left + style(14), area.top, area.right, area.top + style(34)}, icon::kWarning, style.theme.danger);
  ImGui::SetCursorScreenPos({area.right - style(38), area.top + style(4)});
  if (flat_button(style, icon::kClose)) error.clear();
  tooltip(style, "Dismiss");
  return area.height();
}

/// A draggable splitter. Returns how far it was dragged in this frame, before the monitor's scale.
float divider(const WindowStyle& style, const char* name, const Area& drag_handle, bool is_upright) {
  ImGui::SetCursorScreenPos(top_left(drag_handle));
  ImGui::InvisibleButton(name, size_of(drag_handle));
  const bool is_highlighted = ImGui::IsItemHovered() || ImGui::IsItemActive();
  if (is_highlighted) ImGui::SetMouseCursor(is_upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  fill(drag_handle, ink(style.theme.panel));
  fill({drag_handle.left, drag_handle.top, is_upright ? drag_handle.left + 1 : drag_handle.right,
        is_upright ? drag_handle.bottom : drag_handle.top + 1},
       ink(is_highlighted ? style.theme.accent : style.theme.line));
  const ImVec2 moved = ImGui::GetIO().MouseDelta;
  return ImGui::IsItemActive() ? (is_upright ? moved.x : moved.y) / style.scale : 0;
}

/// The splitter at the right of the track names. It is drawn only while it is hovered or dragged.
void names_divider(const WindowStyle& style, const Area& names, Preferences& preferences, ControlPositions& positions) {
  const Area drag_handle{names.right - style(3), names.top, names.right + style(3), names.bottom};
  cover("names' width", drag_handle);
  positions.note("names_divider");
  if (!ImGui::IsItemHovered() && !ImGui::IsItemActive()) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
  ImGui::GetForegroundDrawList()->AddRectFilled({names.right, names.top}, {names.right + 1, names.bottom},
                                                ink(style.theme.accent));
  if (!ImGui::IsItemActive() || ImGui::GetIO().MouseDelta.x == 0) return;
  const float most = 0.4F * ImGui::GetIO().DisplaySize.x / style.scale;
  preferences.names_width =
      std::max(std::min(preferences.names_width + ImGui::GetIO().MouseDelta.x / style.scale, most),
               Preferences::kLeastNamesWidth);
}

}  // namespace

void Screen::draw(Canvas& canvas, Workspace& workspace) {
  const WindowStyle& style = canvas.style();
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  workspace.window_state.closes_menu &= std::exchange(workspace.window_state.has_menu, false);
  positions.areas.clear();
  CommandWidgets commands(workspace);
  Area area{0, style(36), display.x, display.y};
  toolbar(style, {0, 0, display.x, area.top}, workspace.document(), commands, positions);
  if (!workspace.notices.error.empty()) area.top += error_banner(style, area, workspace.notices.error);

  if (workspace.document() == nullptr) {
    start_page(style, area, workspace.start_model, workspace.dialogs, workspace.switcher, start_page_, positions);
  } else if (workspace.document()->phase() == Document::Phase::waiting) {
    waiting_page(style, area, *workspace.document(), workspace.switcher);
  } else {
    draw_document(canvas, area, workspace);
  }
  show_dialogs(style, workspace, positions);
}

void Screen::draw_document(Canvas& canvas, Area area, Workspace& workspace) {
  const WindowStyle& style = canvas.style();
  CommandWidgets commands(workspace);
  const float drag_handle = style(5);
  const Area status{area.left, area.bottom - style(25), area.right, area.bottom};
  area.bottom = status.top;
  const auto take_bar = [&] {
    return Area{area.left, std::exchange(area.top, area.top + style(35)), area.right, area.top};
  };
  view_bar(style, take_bar(), *workspace.document(), workspace.preferences, workspace.window_state, workspace.dialogs,
           commands, positions);
  if (workspace.document()->finder.is_open) find_bar(style, take_bar(), *workspace.document(), commands, positions);

  // The timeline has priority: the panels shrink to leave it room, and are hidden below their minimum size.
  Preferences& preferences = workspace.preferences;
  const float width = std::min(style(preferences.details_width), area.width() - style(kLeastTimelineWidth));
  const float height =
      std::max(workspace.window_state.maximizes_tables
                   ? area.height() - style(kLeastTimelineHeight)
                   : std::min(style(preferences.tables_height), area.height() - style(kUsualTimelineHeight)),
               style(Preferences::kLeastTablesHeight));
  const bool shows_details = preferences.shows_details &&
                             !(workspace.window_state.maximizes_tables && preferences.shows_tables) &&
                             width >= style(Preferences::kLeastDetailsWidth);
  const bool shows_tables = preferences.shows_tables && area.height() - height >= style(kLeastTimelineHeight);

  const Area details{area.right - width + drag_handle, area.top, area.right, area.bottom};
  if (shows_details) {
    area.right -= width;
    const float moved = divider(style, "side", {area.right, area.top, details.left, area.bottom}, true);
    if (moved != 0) preferences.details_width = std::max(width / style.scale - moved, Preferences::kLeastDetailsWidth);
  }
  const Area bottom{area.left, area.bottom - height + drag_handle, area.right, area.bottom};
  if (shows_tables) {
    area.bottom -= height;
    const float moved = divider(style, "bottom", {area.left, area.bottom, area.right, bottom.top}, false);
    workspace.window_state.maximizes_tables &= moved == 0;
    if (moved != 0) preferences.tables_height = std::max(height / style.scale - moved, Preferences::kLeastTablesHeight);
  }

  Area overview{area.left, area.top, area.right, area.top};
  const float room = std::min(style(preferences.overview_height), std::floor(area.height() / 4));
  if (preferences.shows_overview && room >= style(Preferences::kLeastOverviewHeight)) {
    overview.bottom += room;
    area.top = overview.bottom + drag_handle;
    const float moved = divider(style, "overview's height", {area.left, overview.bottom, area.right, area.top}, false);
    if (moved != 0)
      preferences.overview_height = std::max(room / style.scale + moved, Preferences::kLeastOverviewHeight);
  }

  timeline_areas_ = TimelineAreas(style, area, overview, false, preferences.names_width);
  names_divider(style, timeline_areas_.names, preferences, positions);
  timeline_panel(canvas, timeline_areas_, timeline_panel_, *workspace.document(), workspace.preferences,
                 workspace.window_state, workspace.dialogs, commands, workspace.is_busy(), positions);
  if (shows_details) details_panel(style, details, *workspace.document(), positions);
  const PanelContext panel{canvas,
                           style,
                           *workspace.document(),
                           workspace.document()->models,
                           preferences,
                           workspace.window_state,
                           workspace.dialogs,
                           workspace.clipboard,
                           workspace.exporter,
                           commands,
                           positions};
  if (shows_tables) bottom_panel(panel, bottom);
  statistics_windows(panel, area.right);
  workspace.window_state.wants_table_copied = false;
  status_bar(style, status, *workspace.document(), workspace.preferences, workspace.window_state, workspace.notices);
}

}  // namespace kymo::viewer
