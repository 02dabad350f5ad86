#include "client/viewer/app/screen.hpp"

#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kLeastTimelineWidth = 560;
constexpr float kUsualTimelineHeight = 260;
constexpr float kLeastTimelineHeight = 120;

/// Draws the error banner at the top of `room`, and returns the banner's height.
float error_banner(const Look& look, const Area& room, std::string& error) {
  // The text is drawn first, since it sets the banner's height. The translucent background is drawn over it.
  ImGui::SetCursorScreenPos(top_left(room) + ImVec2(look(38), look(9)));
  paragraph(error, look.theme.text, room.width() - look(84));
  const Area area{room.left, room.top, room.right, last_item().bottom + look(9)};
  fill(area, ink(look.theme.danger, 0.16F));
  draw_text({area.left + look(14), area.top, area.right, area.top + look(34)}, icon::kWarning, look.theme.danger);
  ImGui::SetCursorScreenPos({area.right - look(38), area.top + look(4)});
  if (flat_button(look, icon::kClose)) error.clear();
  tooltip(look, "Dismiss");
  return area.height();
}

/// A draggable splitter. Returns how far it was dragged in this frame, before the monitor's scale.
float divider(const Look& look, const char* name, const Area& grip, bool is_upright) {
  ImGui::SetCursorScreenPos(top_left(grip));
  ImGui::InvisibleButton(name, size_of(grip));
  const bool is_lit = ImGui::IsItemHovered() || ImGui::IsItemActive();
  if (is_lit) ImGui::SetMouseCursor(is_upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  fill(grip, ink(look.theme.panel));
  fill({grip.left, grip.top, is_upright ? grip.left + 1 : grip.right, is_upright ? grip.bottom : grip.top + 1},
       ink(is_lit ? look.theme.accent : look.theme.line));
  const ImVec2 moved = ImGui::GetIO().MouseDelta;
  return ImGui::IsItemActive() ? (is_upright ? moved.x : moved.y) / look.scale : 0;
}

/// The splitter at the right of the track names. It is drawn only while it is hovered or dragged.
void names_divider(const Look& look, const Area& names, Preferences& preferences, ControlPositions& positions) {
  const Area grip{names.right - look(3), names.top, names.right + look(3), names.bottom};
  cover("names' width", grip);
  positions.note("names_divider");
  if (!ImGui::IsItemHovered() && !ImGui::IsItemActive()) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
  ImGui::GetForegroundDrawList()->AddRectFilled({names.right, names.top}, {names.right + 1, names.bottom},
                                                ink(look.theme.accent));
  if (!ImGui::IsItemActive() || ImGui::GetIO().MouseDelta.x == 0) return;
  const float most = 0.4F * ImGui::GetIO().DisplaySize.x / look.scale;
  preferences.names_width = std::max(std::min(preferences.names_width + ImGui::GetIO().MouseDelta.x / look.scale, most),
                                     Preferences::kLeastNamesWidth);
}

}  // namespace

void Screen::draw(Canvas& canvas, Workspace& workspace) {
  const Look& look = canvas.look();
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  workspace.window_state.closes_menu &= std::exchange(workspace.window_state.has_menu, false);
  positions.areas.clear();
  CommandWidgets commands(workspace);
  Area area{0, look(36), display.x, display.y};
  toolbar(look, {0, 0, display.x, area.top}, workspace.document(), commands, positions);
  if (!workspace.notices.error.empty()) area.top += error_banner(look, area, workspace.notices.error);

  if (workspace.document() == nullptr) {
    start_page(look, area, workspace.start_model, workspace.dialogs, workspace.switcher, start_page_, positions);
  } else if (workspace.document()->phase() == Document::Phase::waiting) {
    waiting_page(look, area, *workspace.document(), workspace.switcher);
  } else {
    draw_document(canvas, area, workspace);
  }
  show_dialogs(look, workspace, positions);
}

void Screen::draw_document(Canvas& canvas, Area area, Workspace& workspace) {
  const Look& look = canvas.look();
  CommandWidgets commands(workspace);
  const float grip = look(5);
  const Area status{area.left, area.bottom - look(25), area.right, area.bottom};
  area.bottom = status.top;
  const auto take_bar = [&] {
    return Area{area.left, std::exchange(area.top, area.top + look(35)), area.right, area.top};
  };
  view_bar(look, take_bar(), *workspace.document(), workspace.preferences, workspace.window_state, workspace.dialogs,
           commands, positions);
  if (workspace.document()->finder.is_open) find_bar(look, take_bar(), *workspace.document(), commands, positions);

  // The timeline has priority: the panels shrink to leave it room, and are hidden below their minimum size.
  Preferences& preferences = workspace.preferences;
  const float width = std::min(look(preferences.details_width), area.width() - look(kLeastTimelineWidth));
  const float height =
      std::max(workspace.window_state.maximizes_tables
                   ? area.height() - look(kLeastTimelineHeight)
                   : std::min(look(preferences.tables_height), area.height() - look(kUsualTimelineHeight)),
               look(Preferences::kLeastTablesHeight));
  const bool shows_details = preferences.shows_details &&
                             !(workspace.window_state.maximizes_tables && preferences.shows_tables) &&
                             width >= look(Preferences::kLeastDetailsWidth);
  const bool shows_tables = preferences.shows_tables && area.height() - height >= look(kLeastTimelineHeight);

  const Area details{area.right - width + grip, area.top, area.right, area.bottom};
  if (shows_details) {
    area.right -= width;
    const float moved = divider(look, "side", {area.right, area.top, details.left, area.bottom}, true);
    if (moved != 0) preferences.details_width = std::max(width / look.scale - moved, Preferences::kLeastDetailsWidth);
  }
  const Area bottom{area.left, area.bottom - height + grip, area.right, area.bottom};
  if (shows_tables) {
    area.bottom -= height;
    const float moved = divider(look, "bottom", {area.left, area.bottom, area.right, bottom.top}, false);
    workspace.window_state.maximizes_tables &= moved == 0;
    if (moved != 0) preferences.tables_height = std::max(height / look.scale - moved, Preferences::kLeastTablesHeight);
  }

  Area overview{area.left, area.top, area.right, area.top};
  const float room = std::min(look(preferences.overview_height), std::floor(area.height() / 4));
  if (preferences.shows_overview && room >= look(Preferences::kLeastOverviewHeight)) {
    overview.bottom += room;
    area.top = overview.bottom + grip;
    const float moved = divider(look, "overview's height", {area.left, overview.bottom, area.right, area.top}, false);
    if (moved != 0)
      preferences.overview_height = std::max(room / look.scale + moved, Preferences::kLeastOverviewHeight);
  }

  timeline_areas_ = TimelineAreas(look, area, overview, false, preferences.names_width);
  names_divider(look, timeline_areas_.names, preferences, positions);
  timeline_panel(canvas, timeline_areas_, timeline_panel_, *workspace.document(), workspace.preferences,
                 workspace.window_state, workspace.dialogs, commands, workspace.is_busy(), positions);
  if (shows_details) details_panel(look, details, *workspace.document(), positions);
  const PanelContext panel{canvas,
                           look,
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
  status_bar(look, status, *workspace.document(), workspace.preferences, workspace.window_state, workspace.notices);
}

}  // namespace kymo::viewer
