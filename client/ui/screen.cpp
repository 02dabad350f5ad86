#include "client/ui/screen.hpp"

#include "client/ui/icons.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

constexpr float kLeastTimelineWidth = 560;
constexpr float kLeastTimelineHeight = 260;

/// Returns its height.
float error_banner(const Look& look, const Area& room, std::string& error) {
  const float height = ImGui::CalcTextSize(error.c_str(), nullptr, false, room.width() - look(84)).y + look(18);
  const Area area{room.left, room.top, room.right, room.top + height};
  fill(area, ink(look.theme.danger, 0.16F));
  draw_text({area.left + look(14), area.top, area.right, area.top + look(34)}, icon::kWarning, look.theme.danger);
  ImGui::GetWindowDrawList()->AddText(nullptr, 0, area.first() + ImVec2(look(38), look(9)), ink(look.theme.text),
                                      error.c_str(), nullptr, room.width() - look(84));
  ImGui::SetCursorScreenPos({area.right - look(38), area.top + look(4)});
  if (flat_button(look, icon::kClose)) error.clear();
  tooltip(look, "Dismiss");
  return height;
}

/// A line that can be dragged. Returns how far it was, before the monitor's scale.
float divider(const Look& look, const char* name, const Area& grip, bool is_upright) {
  ImGui::SetCursorScreenPos(grip.first());
  ImGui::InvisibleButton(name, grip.size());
  const bool is_lit = ImGui::IsItemHovered() || ImGui::IsItemActive();
  if (is_lit) ImGui::SetMouseCursor(is_upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  fill(grip, ink(look.theme.panel));
  fill({grip.left, grip.top, is_upright ? grip.left + 1 : grip.right, is_upright ? grip.bottom : grip.top + 1},
       ink(is_lit ? look.theme.accent : look.theme.line));
  const ImVec2 moved = ImGui::GetIO().MouseDelta;
  return ImGui::IsItemActive() ? (is_upright ? moved.x : moved.y) / look.scale : 0;
}

void tables(const Look& look, const Area& area, Workspace& workspace) {
  begin_panel(look, "tables", area, {look(6), look(1)}, ImGuiWindowFlags_NoScrollbar);
  using Tab = Workspace::Tab;
  for (const auto& [tab, title, meaning] : {std::tuple{Tab::statistics, "Statistics", "Each name's count and times"},
                                            {Tab::bookmarks, "Bookmarks", "The moments that you have named"},
                                            {Tab::capture, "Capture", "Totals, losses and warnings"}}) {
    if (tab != Tab::statistics) ImGui::SameLine(0, look(2));
    if (flat_button(look, title, workspace.tab == tab)) workspace.tab = tab;
    tooltip(look, meaning);
  }
  switch (workspace.tab) {
    case Tab::statistics: statistics_panel(look, *workspace.document()); break;
    case Tab::bookmarks: bookmarks_panel(look, workspace); break;
    case Tab::capture: capture_panel(look, *workspace.document()); break;
  }
  ImGui::EndChild();
}

}  // namespace

void Screen::draw(Canvas& canvas, Workspace& workspace) {
  const Look& look = canvas.look();
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  workspace.closes_menu &= std::exchange(workspace.has_menu, false);
  Area area{0, look(36), display.x, display.y};
  toolbar(look, {0, 0, display.x, area.top}, workspace);
  if (!workspace.error.empty()) area.top += error_banner(look, area, workspace.error);

  if (workspace.document() == nullptr) {
    start_page(look, area, workspace, start_page_);
  } else if (workspace.document()->phase() == Document::Phase::waiting) {
    waiting_page(look, area, workspace);
  } else {
    draw_document(canvas, area, workspace);
  }
  dialogs(look, workspace);
}

void Screen::draw_document(Canvas& canvas, Area area, Workspace& workspace) {
  const Look& look = canvas.look();
  const float grip = look(5);
  const Area status{area.left, area.bottom - look(25), area.right, area.bottom};
  area.bottom = status.top;

  // The timeline comes first: a panel shrinks for it, and in the end gives way.
  Preferences& preferences = workspace.preferences;
  const float width = std::min(look(preferences.details_width), area.width() - look(kLeastTimelineWidth));
  const float height = std::min(look(preferences.tables_height), area.height() - look(kLeastTimelineHeight));
  const bool shows_details = preferences.shows_details && width >= look(kLeastDetailsWidth);
  const bool shows_tables = preferences.shows_tables && height >= look(kLeastTablesHeight);

  const Area details{area.right - width + grip, area.top, area.right, area.bottom};
  if (shows_details) {
    area.right -= width;
    const float moved = divider(look, "side", {area.right, area.top, details.left, area.bottom}, true);
    if (moved != 0) preferences.details_width = std::max(width / look.scale - moved, kLeastDetailsWidth);
  }
  const Area bottom{area.left, area.bottom - height + grip, area.right, area.bottom};
  if (shows_tables) {
    area.bottom -= height;
    const float moved = divider(look, "bottom", {area.left, area.bottom, area.right, bottom.top}, false);
    if (moved != 0) preferences.tables_height = std::max(height / look.scale - moved, kLeastTablesHeight);
  }

  Area overview{area.left, area.top, area.right, area.top};
  const float room = std::min(look(preferences.overview_height), std::floor(area.height() / 4));
  if (preferences.shows_overview && room >= look(kLeastOverviewHeight)) {
    overview.bottom += room;
    area.top = overview.bottom + grip;
    const float moved = divider(look, "overview's height", {area.left, overview.bottom, area.right, area.top}, false);
    if (moved != 0) preferences.overview_height = std::max(room / look.scale + moved, kLeastOverviewHeight);
  }

  timeline_areas_ = TimelineAreas(look, area, overview, false);
  timeline_panel(canvas, timeline_areas_, timeline_panel_, workspace);
  if (shows_details) details_panel(look, details, *workspace.document());
  if (shows_tables) tables(look, bottom, workspace);
  status_bar(look, status, workspace);
}

}  // namespace kymo
