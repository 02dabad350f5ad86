// One group of panels: its tabs, the menu that adds more, its buttons, and the panel that is in front.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/panels/dock/dock.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kGroupButtonWidth = 26;
constexpr float kTabCrossWidth = 16;

float panel_tab_width(const WindowStyle& style, PanelKind tab) {
  return width_of(panel_traits(tab).title) + style(12 + kTabCrossWidth);
}

void draw_panel_tab(const PanelContext& panel, PanelKind tab, const Area& area, WindowId window) {
  constexpr float kLeastTabDrag = 8;
  const WindowStyle& style = panel.style;
  const PanelTraits& traits = panel_traits(tab);
  std::optional<PanelDrag>& drag = panel.window_state.panel_drag;
  ImGui::PushID(traits.stored_name);
  const bool is_clicked = cover("tab", area) && !drag;
  panel.positions.note(traits.title);
  const bool is_hovered = ImGui::IsItemHovered() && !drag;
  const Area cross{area.right - style(kTabCrossWidth + 2), area.top, area.right - style(2), area.bottom};
  const bool is_on_cross = is_hovered && cross.contains(ImGui::GetIO().MousePos);
  // A tab comes to the front on release, so one that is dragged away leaves its group as it was.
  if (is_clicked && (ImGui::IsMouseReleased(ImGuiMouseButton_Middle) ||
                     (is_on_cross && ImGui::IsMouseReleased(ImGuiMouseButton_Left)))) {
    panel.preferences.close(tab);
  } else if (is_clicked) {
    panel.preferences.show(tab);
    if (ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup("panel");
  }
  if (!drag && ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left, style(kLeastTabDrag)))
    drag = PanelDrag{tab, window};
  if (!drag) tooltip(style, is_on_cross ? "Close this panel" : traits.meaning, is_on_cross ? "Ctrl+F4" : traits.keys);
  panel.commands.popup_menu(style, "panel", [&] { panel.commands.panel_items(panel.positions); });
  ImGui::PopID();

  const bool is_front = tab == panel.tab;
  if (is_hovered) fill(area, ink(style.theme.raised), style(4));
  if (is_front) {
    fill({area.left, area.bottom - style(2), area.right, area.bottom},
         ink(panel.preferences.active_panel() == tab ? style.theme.accent : style.theme.muted));
  }
  draw_text({area.left + style(9), area.top, cross.left, area.bottom}, traits.title,
            is_front || is_hovered ? style.theme.text : style.theme.muted);
  const WithFont font(style.fonts.small);
  if (is_hovered || is_front)
    draw_text(cross, icon::kClose, is_on_cross ? style.theme.text : style.theme.muted, Side::middle);
}

/// Draws the front tab and as many others as fit, and returns the x at which they end.
float draw_panel_tabs(const PanelContext& panel, PlacedGroup& group, const Area& line, WindowId window) {
  float spare = line.width() - panel_tab_width(panel.style, group.front);
  float left = line.left;
  for (const PanelKind tab : group.tabs) {
    const float width = panel_tab_width(panel.style, tab);
    if (tab != group.front && (spare -= width) < 0) continue;
    const Area area{left, line.top, std::min(left + width, line.right), line.bottom};
    draw_panel_tab(panel, tab, area, window);
    group.drawn_tabs.emplace_back(tab, area);
    left = area.right;
  }
  return left;
}

/// A small button in the row of tabs, from `left` on.
bool group_button(const PanelContext& panel, const Area& line, float left, const char* symbol, const char* meaning,
                  const char* keys, bool is_on = false) {
  const WindowStyle& style = panel.style;
  const Area area{left, line.top + style(2), left + style(kGroupButtonWidth), line.bottom - style(2)};
  const bool is_clicked = cover(meaning, area);
  if (panel.positions.are_wanted) panel.positions.note(std::string(panel_traits(panel.tab).title) + ": " + meaning);
  const bool is_hovered = ImGui::IsItemHovered();
  if (is_hovered || is_on) fill(area, is_on ? ink(style.theme.accent, 0.18F) : ink(style.theme.raised), style(4));
  draw_text(area, symbol, is_on ? style.theme.accent : is_hovered ? style.theme.text : style.theme.muted, Side::middle);
  tooltip(style, meaning, keys);
  return is_clicked;
}

/// The menu of the group's tabs that did not fit, and of the panels that are not in the group.
void add_panel_items(const PanelContext& panel, const PlacedGroup& group) {
  const auto item = [&](const PanelTraits& traits) {
    const bool is_chosen = ImGui::MenuItem(traits.title, traits.keys);
    panel.positions.note(std::string("add ") + traits.title);
    tooltip(panel.style, traits.meaning);
    return is_chosen;
  };
  for (const PanelKind tab : group.tabs) {
    const bool is_drawn = std::any_of(group.drawn_tabs.begin(), group.drawn_tabs.end(),
                                      [&](const auto& drawn) { return drawn.first == tab; });
    if (!is_drawn && item(panel_traits(tab))) panel.preferences.show(tab);
  }
  if (group.drawn_tabs.size() != group.tabs.size()) ImGui::Separator();
  for (const PanelTraits& traits : kPanelTraits) {
    if (std::count(group.tabs.begin(), group.tabs.end(), traits.kind) == 0 && item(traits))
      panel.preferences.move(traits.kind, {.group = group.front});
  }
}

/// Draws the row of tabs and buttons, and returns the part of it that is left free.
Area draw_group_header(const PanelContext& panel, PlacedGroup& group, Area line, WindowId window) {
  const float button = panel.style(kGroupButtonWidth);
  if (window == kMainWindow && panel.tab != PanelKind::details) {
    bool& is_enlarged = panel.window_state.maximizes_tables;
    if (group_button(panel, line, line.right -= button, is_enlarged ? icon::kMinimize : icon::kMaximize,
                     "Enlarge the panels", "Ctrl+4", is_enlarged))
      is_enlarged = !is_enlarged;
  }
  if (window == kMainWindow) {
    if (group_button(panel, line, line.right -= button, icon::kNewWindow, "Move to a new window", "Ctrl+Shift+N"))
      panel.preferences.move_to_new_window(panel.tab);
  } else if (group_button(panel, line, line.right -= button, icon::kBringBack, "Move to the main window",
                          "Ctrl+Shift+M")) {
    panel.preferences.bring_back(panel.tab);
  }
  line.left = draw_panel_tabs(panel, group, {line.left, line.top, line.right - button, line.bottom}, window);
  const bool has_more_tabs = group.drawn_tabs.size() != group.tabs.size();
  if (group_button(panel, line, line.left, has_more_tabs ? icon::kExpanded : icon::kAdd, "More panels", ""))
    ImGui::OpenPopup("add");
  panel.commands.popup_menu(panel.style, "add", [&] { add_panel_items(panel, group); });
  line.left += button;
  return line;
}

/// Draws the panel's own controls in `free` if they fit, and otherwise under it. Returns where the panel can start.
float place_controls(const PanelContext& panel, const Area& group_area, const Area& free) {
  const WindowStyle& style = panel.style;
  // The controls are measured as they are drawn, for the next frame.
  const ImGuiID width_key = ImGui::GetID("controls' width");
  const float width = ImGui::GetStateStorage()->GetFloat(width_key, group_area.width());
  const bool fits = width + style(12) <= free.width();
  const ImVec2 start = fits ? ImVec2(free.right - width - style(4), free.top + style(2))
                            : ImVec2(group_area.left + style(8), free.bottom + style(3));
  ImGui::PushClipRect(start, {fits ? free.right : group_area.right, group_area.bottom}, true);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {style(7), style(3)});
  const float height = ImGui::GetFrameHeight();
  ImGui::SetCursorScreenPos(start);
  panel_controls(panel);
  const ImVec2 end = ImGui::GetCursorScreenPos();
  ImGui::Dummy({0, 0});
  ImGui::PopStyleVar();
  ImGui::PopClipRect();
  ImGui::GetStateStorage()->SetFloat(width_key, end.y > start.y ? group_area.width() : end.x - start.x);
  return end.x == start.x && end.y == start.y ? free.bottom : std::max(free.bottom, end.y + height);
}

void draw_group_body(const PanelContext& panel, const Area& area) {
  const WindowStyle& style = panel.style;
  if (area.height() < style(24) || area.width() < style(60)) return;
  ImGui::SetCursorScreenPos(top_left(area));
  begin_padded_child("body", size_of(area), {style(6), style(2)},
                     ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  if ((ImGui::IsMouseClicked(ImGuiMouseButton_Left) || ImGui::IsMouseClicked(ImGuiMouseButton_Right)) &&
      ImGui::IsWindowHovered(ImGuiHoveredFlags_ChildWindows))
    panel.preferences.arrangement.active = panel.tab;
  // Ctrl+C is for the active panel's table, unless that is the details panel, which has none.
  bool& wants_copy = panel.window_state.wants_table_copied;
  const std::optional<PanelKind> active = panel.preferences.active_panel();
  const bool is_for_another = active != panel.tab && active != PanelKind::details && std::exchange(wants_copy, false);
  draw_panel(panel, {area.left + style(6), area.top + style(2), area.right - style(6), area.bottom - style(2)});
  wants_copy |= is_for_another;
  ImGui::EndChild();
}

}  // namespace

void draw_group(const PanelContext& shared, PlacedGroup& group, WindowId window) {
  PanelContext panel = shared;
  panel.tab = group.front;
  const WindowStyle& style = panel.style;
  const Area area = group.area;
  if (area.width() < 1 || area.height() < 1) return;
  const Area line{area.left + style(6), area.top, area.right - style(6), area.top + style(PanelPlacement::kTabsHeight)};
  fill(area, ink(style.theme.panel));
  ImGui::PushClipRect(top_left(area), bottom_right(area), true);
  fill({area.left, line.bottom - 1, area.right, line.bottom}, ink(style.theme.line));
  // The header is known by the group's first tab, since its menus stay open while another tab comes to the front.
  ImGui::PushID(static_cast<int>(group.tabs[0]));
  const Area free = draw_group_header(panel, group, line, window);
  ImGui::PopID();
  ImGui::PushID(panel_traits(panel.tab).stored_name);
  const float top = place_controls(panel, area, free);
  ImGui::PopClipRect();
  draw_group_body(panel, {area.left, top, area.right, area.bottom});
  ImGui::PopID();
}

}  // namespace kymo::viewer
