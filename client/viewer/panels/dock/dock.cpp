#include "client/viewer/panels/dock/dock.hpp"

#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void draw_scope(const PanelContext& panel, PanelPlacement& placement) {
  if (!placement.scope_area) return;
  const WindowStyle& style = panel.style;
  const Area block = *placement.scope_area;
  // The bar's height is known only once it is drawn, so its background goes into a layer under it.
  ImDrawList& drawing = *ImGui::GetWindowDrawList();
  ImDrawListSplitter layers;
  layers.Split(&drawing, 2);
  layers.SetCurrentChannel(&drawing, 1);
  const Area line{block.left + style(8), block.top, block.right - style(8), block.top + ImGui::GetFrameHeight()};
  ImGui::PushClipRect(top_left(line), {line.right, block.bottom}, true);
  ImGui::PushID("scope bar");
  const float bottom = scope_bar(panel, line) + style(4);
  ImGui::PopID();
  ImGui::PopClipRect();
  layers.SetCurrentChannel(&drawing, 0);
  fill({block.left, block.top, block.right, std::min(bottom, block.bottom)}, ink(style.theme.panel));
  layers.Merge(&drawing);
  placement.make_room_for_scope(bottom);
}

void use_dividers(const PanelContext& panel, const PanelPlacement& placement) {
  for (size_t index = 0; index < placement.dividers.size(); ++index) {
    const PlacedDivider& placed = placement.dividers[index];
    const std::string name = "divider " + std::to_string(index);
    const float moved = divider(panel.style, name.c_str(), placed.area, placed.is_upright);
    panel.positions.note(name);
    PanelWindow* window = panel.preferences.arrangement.layout().window(placement.window);
    if (moved == 0 || window == nullptr) continue;
    drag_divider(window->root, placed, moved);
    if (window->id == kMainWindow && placed.path.empty()) panel.window_state.maximizes_tables = false;
  }
}

void draw_drop_preview(const WindowStyle& style, const DropTarget& target) {
  ImDrawList& drawing = *ImGui::GetForegroundDrawList();
  const Area area{target.preview.left + 1, target.preview.top + 1, target.preview.right - 1, target.preview.bottom - 1};
  drawing.AddRectFilled(top_left(area), bottom_right(area), ink(style.theme.accent, 0.2F), style(4));
  drawing.AddRect(top_left(area), bottom_right(area), ink(style.theme.accent), style(4), 0, style(2));
  if (target.marker)
    drawing.AddRectFilled(top_left(*target.marker), bottom_right(*target.marker), ink(style.theme.text));
}

/// Names the dragged panel at the pointer, or at the window's edge while the pointer is outside.
void draw_drag_label(const WindowStyle& style, PanelKind panel, PixelPoint pointer, bool is_outside) {
  const std::string text = std::string(panel_traits(panel).title) + (is_outside ? ": to another window" : "");
  const ImVec2 size{width_of(text) + style(20), ImGui::GetFrameHeight()};
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  const ImVec2 corner{std::max(std::min(pointer.x + style(12), display.x - size.x), 0.0F),
                      std::max(std::min(pointer.y + style(12), display.y - size.y), 0.0F)};
  ImDrawList& drawing = *ImGui::GetForegroundDrawList();
  drawing.AddRectFilled(corner, corner + size, ink(style.theme.accent), style(4));
  drawing.AddText(corner + ImVec2(style(10), style(5)), ink(style.theme.background), text.c_str());
}

/// The window in which the drag began gets all of the mouse's events, and tells the others where the pointer is.
void follow_drag(const WindowStyle& style, PanelDrag& drag, const PanelPlacement& placement,
                 std::optional<PixelPoint> origin) {
  const ImGuiIO& io = ImGui::GetIO();
  const Area display{0, 0, io.DisplaySize.x, io.DisplaySize.y};
  const bool is_source = drag.source == placement.window;
  if (is_source && !drag.is_released) {
    drag.is_released = !io.MouseDown[ImGuiMouseButton_Left];
    if (ImGui::IsMousePosValid()) drag.in_source = {io.MousePos.x, io.MousePos.y};
    drag.is_outside_source = !display.contains(drag.in_source);
    if (origin) drag.on_desktop = {origin->x + drag.in_source.x, origin->y + drag.in_source.y};
  }
  PixelPoint pointer = drag.in_source;
  if (!is_source) {
    if (!drag.is_outside_source || !drag.on_desktop || !origin) return;
    pointer = {drag.on_desktop->x - origin->x, drag.on_desktop->y - origin->y};
    if (!display.contains(pointer)) return;
    drag.is_over_other_window = true;
  }
  if (drag.is_cancelled) return;
  if (const std::optional<DropTarget> target = drop_target_at(placement, pointer)) {
    drag.target = target->place;
    draw_drop_preview(style, *target);
  }
  draw_drag_label(style, drag.panel, pointer, is_source && drag.is_outside_source);
}

}  // namespace

float divider(const WindowStyle& style, const char* name, const Area& handle, bool is_upright) {
  cover(name, handle);
  const bool is_highlighted = ImGui::IsItemHovered() || ImGui::IsItemActive();
  if (is_highlighted) ImGui::SetMouseCursor(is_upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  fill(handle, ink(style.theme.panel));
  fill({handle.left, handle.top, is_upright ? handle.left + 1 : handle.right,
        is_upright ? handle.bottom : handle.top + 1},
       ink(is_highlighted ? style.theme.accent : style.theme.line));
  const ImGuiIO& io = ImGui::GetIO();
  if (!ImGui::IsItemActive() || ImGui::IsItemActivated() || (is_upright ? io.MouseDelta.x : io.MouseDelta.y) == 0)
    return 0;
  // The distance is taken from the handle, so that a pointer which has passed a limit must come back to it.
  return (is_upright ? io.MousePos.x - std::floor((handle.left + handle.right) / 2)
                     : io.MousePos.y - std::floor((handle.top + handle.bottom) / 2)) /
         style.scale;
}

void draw_dock(const PanelContext& panel, PanelPlacement& placement, std::optional<PixelPoint> origin) {
  draw_scope(panel, placement);
  use_dividers(panel, placement);
  for (PlacedGroup& group : placement.groups) draw_group(panel, group, placement.window);
  if (panel.window_state.panel_drag) follow_drag(panel.style, *panel.window_state.panel_drag, placement, origin);
}

}  // namespace kymo::viewer
