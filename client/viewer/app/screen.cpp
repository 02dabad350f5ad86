#include "client/viewer/app/screen.hpp"

#include "client/viewer/panels/dock/dock.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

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
  positions.areas.clear();
  window == kMainWindow ? draw_main(canvas, workspace) : draw_panel_window(canvas, workspace);
  const bool has_dialogs = workspace.window_state.input_window == window;
  show_dialogs(canvas.style(), workspace, positions, has_dialogs);
  if (workspace.has_dialog() && !has_dialogs) {
    ImGui::GetForegroundDrawList()->AddRectFilled({0, 0}, ImGui::GetIO().DisplaySize,
                                                  ImGui::GetColorU32(ImGuiCol_ModalWindowDimBg));
  }
}

PanelContext Screen::context_for(Canvas& canvas, Workspace& workspace, CommandWidgets& commands) {
  return {canvas,
          canvas.style(),
          *workspace.document(),
          workspace.document()->models,
          workspace.preferences,
          workspace.window_state,
          workspace.dialogs,
          workspace.clipboard,
          workspace.exporter,
          commands,
          positions};
}

void Screen::draw_panel_window(Canvas& canvas, Workspace& workspace) {
  const WindowStyle& style = canvas.style();
  const Area all{0, 0, ImGui::GetIO().DisplaySize.x, ImGui::GetIO().DisplaySize.y};
  const PanelWindow* layout = workspace.preferences.layout().window(window);
  if (layout == nullptr) return;
  if (workspace.document() == nullptr || workspace.document()->phase() == Document::Phase::waiting) {
    draw_text(all, "These panels fill when a capture is open.", style.theme.muted, Side::middle);
    return;
  }
  const Area margin{0, 0, all.right, style(5)};
  PanelPlacement placement(*layout, {0, margin.bottom, all.right, all.bottom},
                           {style.scale, workspace.preferences.hidden_in(window)});
  fill(margin, ink(style.theme.panel));
  if (placement.groups.empty()) draw_text(all, "Ctrl+1 shows the details again.", style.theme.muted, Side::middle);
  CommandWidgets commands(workspace);
  draw_dock(context_for(canvas, workspace, commands), placement, origin);
}

void Screen::draw_main(Canvas& canvas, Workspace& workspace) {
  const WindowStyle& style = canvas.style();
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  side_panel_.update(workspace.document() != nullptr && workspace.document()->has_details(),
                     workspace.window_state.has_menu);
  workspace.window_state.closes_menu &= std::exchange(workspace.window_state.has_menu, false);
  CommandWidgets commands(workspace);
  Area area{0, style(36), display.x, display.y};
  toolbar(style, {0, 0, display.x, area.top}, workspace.document(), commands, positions);
  if (!workspace.notices.error.empty()) area.top += error_banner(style, area, workspace.notices.error);

  if (workspace.document() == nullptr) {
    start_page(style, area, workspace.start_model, workspace.dialogs, workspace.switcher, start_page_, positions);
  } else if (workspace.document()->phase() == Document::Phase::waiting &&
             !workspace.document()->listening_on().empty()) {
    listening_page(style, area, *workspace.document(), workspace.switcher, workspace.clipboard, workspace.notices,
                   positions);
  } else if (workspace.document()->phase() == Document::Phase::waiting) {
    waiting_page(style, area, *workspace.document(), workspace.switcher);
  } else {
    draw_document(canvas, area, workspace);
  }
}

void Screen::draw_document(Canvas& canvas, Area area, Workspace& workspace) {
  const WindowStyle& style = canvas.style();
  CommandWidgets commands(workspace);
  const Area status{area.left, area.bottom - style(25), area.right, area.bottom};
  area.bottom = status.top;
  const auto take_bar = [&] {
    return Area{area.left, std::exchange(area.top, area.top + style(35)), area.right, area.top};
  };
  view_bar(style, take_bar(), *workspace.document(), workspace.preferences, workspace.window_state, workspace.dialogs,
           commands, positions);
  if (workspace.document()->finder.is_open) find_bar(style, take_bar(), *workspace.document(), commands, positions);

  Preferences& preferences = workspace.preferences;
  PanelPlacement placement(preferences.layout().windows[0], area,
                           {style.scale, preferences.hidden_in(kMainWindow), side_panel_.is_taken(),
                            workspace.window_state.maximizes_tables && preferences.shows_tables});
  const Area timeline = placement.timeline.value_or(area);
  const PanelContext panel = context_for(canvas, workspace, commands);
  draw_timeline(panel, timeline, workspace.is_busy());
  draw_dock(panel, placement, origin);
  statistics_windows(panel, timeline.right);
  status_bar(style, status, *workspace.document(), preferences, workspace.window_state, workspace.notices,
             workspace.dialogs, positions);
}

void Screen::draw_timeline(const PanelContext& panel, Area area, bool is_busy) {
  const WindowStyle& style = panel.style;
  Preferences& preferences = panel.preferences;
  const float drag_handle = style(PanelPlacement::kDividerWidth);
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
  side_panel_.keep_view_still(panel.document.timeline(), timeline_areas_, style);
  timeline_panel(panel.canvas, timeline_areas_, timeline_panel_, panel.document, preferences, panel.window_state,
                 panel.dialogs, panel.commands, is_busy, positions);
}

}  // namespace kymo::viewer
