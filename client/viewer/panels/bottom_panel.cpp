// The bottom panel: its row of tabs, and the panel of the current tab.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

using Tab = Preferences::Tab;

struct TabLook {
  const char* title;
  const char* brief;  // where there is little room
  const char* meaning;
};
constexpr TabLook kTabs[] = {{"Statistics", "Stats", "Each name's count and times"},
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
                             {"Capture", "Info", "Totals, rates, losses and warnings"}};

void show_analysis(const PanelContext& panel, Tab tab, Area area) {
  if (tab == Tab::path) return path_panel(panel, area);
  const Area bar{area.left + panel.look(2), area.top, area.right - panel.look(2), area.top + ImGui::GetFrameHeight()};
  area.top = scope_bar(panel, bar) + panel.look(4);
  if (area.height() <= 0) return;
  if (const std::string& obstacle = panel.models.scope().obstacle; !obstacle.empty())
    return show_remark(panel, area, obstacle);
  switch (tab) {
    case Tab::statistics: return statistics_panel(panel, area);
    case Tab::tree: return tree_panel(panel, area);
    case Tab::callers: return callers_panel(panel, area);
    case Tab::flame: return flame_panel(panel, area);
    case Tab::source: return source_panel(panel, area);
    case Tab::frames: return frames_panel(panel, area);
    case Tab::locks: return report_panel(panel, area, Topic::locks);
    case Tab::memory: return memory_panel(panel, area);
    case Tab::states: return report_panel(panel, area, panel.models.causes.topic);
    default: return compare_panel(panel, area);
  }
}

/// Draws the tabs. Tabs that do not fit go into a menu.
void show_tabs(const Look& look, const Area& area, Preferences& preferences, CommandWidgets& commands,
               ControlPositions& positions) {
  Tab& current = preferences.tab;
  const auto room_for = [&](const char* title) { return width_of(title) + 2 * ImGui::GetStyle().FramePadding.x; };
  float room = area.width() - look(48);
  float full = 0;
  float brief = 0;
  for (const TabLook& tab : kTabs) {
    full += room_for(tab.title) + look(2);
    brief += room_for(tab.brief);
  }
  if (brief > room) room -= room_for(icon::kExpanded);
  const bool is_roomy = full <= room;
  room -= room_for(kTabs[static_cast<size_t>(current)].brief);
  std::vector<size_t> rest;
  for (size_t place = 0; place < std::size(kTabs); ++place) {
    const TabLook& tab = kTabs[place];
    const bool is_current = current == static_cast<Tab>(place);
    if (!is_current && (room -= room_for(tab.brief)) < 0) {
      rest.push_back(place);
      continue;
    }
    if (flat_button(look, is_roomy ? tab.title : tab.brief, is_current)) current = static_cast<Tab>(place);
    positions.note(tab.title);
    tooltip(look, tab.meaning);
    ImGui::SameLine(0, is_roomy ? look(2) : 0);
  }
  if (rest.empty()) return;
  if (flat_button(look, icon::kExpanded)) ImGui::OpenPopup("tabs");
  positions.note("more tabs");
  tooltip(look, "The other panels");
  commands.popup_menu(look, "tabs", [&] {
    for (const size_t place : rest) {
      if (ImGui::MenuItem(kTabs[place].title)) current = static_cast<Tab>(place);
      positions.note(kTabs[place].title);
    }
  });
}

}  // namespace

void bottom_panel(const PanelContext& panel, const Area& area) {
  const Look& look = panel.look;
  Document& document = panel.document;
  begin_panel(look, "tables", area, {look(6), look(1)},
              ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  show_tabs(look, area, panel.preferences, panel.commands, panel.positions);
  const Tab current = panel.preferences.tab;
  const float left = std::max(area.right - look(38), last_item().right);
  ImGui::SetCursorScreenPos({left, last_item().top});
  for (const Action& action : actions()) {
    if (action.place == Action::Place::panel_tabs) panel.commands.action_button(look, action, panel.positions);
  }

  if (current == Tab::events) events_panel(look, document, panel.positions);
  if (current == Tab::bookmarks) bookmarks_panel(look, panel.document, panel.dialogs);
  if (current == Tab::capture) capture_panel(look, document);
  if (current < Tab::events) {
    show_analysis(panel, current,
                  {area.left + look(6), last_item().bottom + look(4), area.right - look(6), area.bottom - look(2)});
  }
  ImGui::EndChild();
}

}  // namespace kymo::viewer
