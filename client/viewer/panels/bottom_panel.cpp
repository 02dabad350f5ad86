// The bottom panel: its row of tabs, and the panel of the current tab.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

using Tab = Preferences::Tab;

struct TabLabel {
  const char* title;
  const char* brief;  // where there is little room
  const char* meaning;
};
constexpr TabLabel kTabs[] = {
    {"Statistics", "Stats", "Each name's count and times"},
    {"Call tree", "Tree", "Where the time went, by callers"},
    {"Callers", "Callers", "Who calls a function, and whom it calls"},
    {"Flame graph", "Flame", "The call tree as a picture"},
    {"Source", "Source", "A function's file and instructions, with times in the margin"},
    {"Frames", "Frames", "How long frames take, and why one was slow"},
    {"Compare", "Diff", "What has changed against another capture or range"},
    {"Locks", "Locks", "Who waited for which lock, and for how long"},
    {"Memory", "Memory", "What was live at a moment, and who had allocated it"},
    {"States", "States", "States and inspectors, tasks, spans, flows and signals"},
    {"Critical path", "Path", "What the selected zone waited for"},
    {"Events", "Events", "Everything in order of time, and a search of the messages"},
    {"Bookmarks", "Marks", "The moments that you have named"},
    {"Capture", "Info", "Totals, rates, losses and warnings"},
    {"Processes", "Procs", "Processes by CPU time; click one to narrow the other panels to it"}};

void show_analysis(const PanelContext& panel, Tab tab, Area area) {
  if (tab == Tab::path) return path_panel(panel, area);
  const Area bar{area.left + panel.style(2), area.top, area.right - panel.style(2), area.top + ImGui::GetFrameHeight()};
  area.top = scope_bar(panel, bar) + panel.style(4);
  if (area.height() <= 0) return;
  if (const std::string& unavailable_reason = panel.models.scope().unavailable_reason; !unavailable_reason.empty())
    return show_remark(panel, area, unavailable_reason);
  switch (tab) {
    case Tab::statistics: return statistics_panel(panel, area);
    case Tab::tree: return tree_panel(panel, area);
    case Tab::callers: return callers_panel(panel, area);
    case Tab::flame: return flame_panel(panel, area);
    case Tab::source: return source_panel(panel, area);
    case Tab::frames: return frames_panel(panel, area);
    case Tab::locks: return report_panel(panel, area, Topic::locks);
    case Tab::memory: return memory_panel(panel, area);
    case Tab::processes: return processes_panel(panel, area);
    case Tab::states: return report_panel(panel, area, panel.models.reports_model.topic);
    default: return compare_panel(panel, area);
  }
}

/// Draws the tabs. Tabs that do not fit go into a menu.
void show_tabs(const WindowStyle& style, const Area& area, Preferences& preferences, CommandWidgets& commands,
               ControlPositions& positions) {
  Tab& current = preferences.tab;
  const auto room_for = [&](const char* title) { return width_of(title) + 2 * ImGui::GetStyle().FramePadding.x; };
  float room = area.width() - style(48);
  float full = 0;
  float brief = 0;
  for (const TabLabel& tab : kTabs) {
    full += room_for(tab.title) + style(2);
    brief += room_for(tab.brief);
  }
  if (brief > room) room -= room_for(icon::kExpanded);
  const bool fits_full_titles = full <= room;
  room -= room_for(kTabs[static_cast<size_t>(current)].brief);
  std::vector<size_t> rest;
  for (size_t index = 0; index < std::size(kTabs); ++index) {
    const TabLabel& tab = kTabs[index];
    const bool is_current = current == static_cast<Tab>(index);
    if (!is_current && (room -= room_for(tab.brief)) < 0) {
      rest.push_back(index);
      continue;
    }
    if (flat_button(style, fits_full_titles ? tab.title : tab.brief, is_current)) current = static_cast<Tab>(index);
    positions.note(tab.title);
    tooltip(style, tab.meaning);
    ImGui::SameLine(0, fits_full_titles ? style(2) : 0);
  }
  if (rest.empty()) return;
  if (flat_button(style, icon::kExpanded)) ImGui::OpenPopup("tabs");
  positions.note("more tabs");
  tooltip(style, "The other panels");
  commands.popup_menu(style, "tabs", [&] {
    for (const size_t index : rest) {
      if (ImGui::MenuItem(kTabs[index].title)) current = static_cast<Tab>(index);
      positions.note(kTabs[index].title);
    }
  });
}

}  // namespace

void bottom_panel(const PanelContext& panel, const Area& area) {
  const WindowStyle& style = panel.style;
  Document& document = panel.document;
  begin_panel(style, "tables", area, {style(6), style(1)},
              ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  show_tabs(style, area, panel.preferences, panel.commands, panel.positions);
  const Tab current = panel.preferences.tab;
  const float left = std::max(area.right - style(38), last_item().right);
  ImGui::SetCursorScreenPos({left, last_item().top});
  for (const Action& action : actions()) {
    if (action.location == Action::Location::panel_tabs) panel.commands.action_button(style, action, panel.positions);
  }

  if (current == Tab::events) events_panel(style, document, panel.positions);
  if (current == Tab::bookmarks) bookmarks_panel(style, panel.document, panel.dialogs);
  if (current == Tab::capture) capture_panel(style, document);
  if (Preferences::follows_scope(current) || current == Tab::path) {
    show_analysis(panel, current,
                  {area.left + style(6), last_item().bottom + style(4), area.right - style(6), area.bottom - style(2)});
  }
  ImGui::EndChild();
}

}  // namespace kymo::viewer
