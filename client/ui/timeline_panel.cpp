#include "client/ui/panels.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

constexpr double kZoomPerNotch = 1.35;
constexpr float kRowsPerNotch = 3;

bool cover(const char* name, const Area& area) {
  ImGui::SetCursorScreenPos(area.first());
  return ImGui::InvisibleButton(
      name, {std::max(area.width(), 1.0F), std::max(area.height(), 1.0F)},
      ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle | ImGuiButtonFlags_MouseButtonRight);
}

void scroll_by(Timeline& timeline, float pixels) {
  timeline.scroll_to(timeline.scene().scroll + static_cast<int>(std::lround(pixels)));
}

void turn_wheel(Timeline& timeline, double x, bool can_zoom) {
  const ImGuiIO& io = ImGui::GetIO();
  const float notch = kRowsPerNotch * static_cast<float>(timeline.scene().metrics.row);
  if (io.MouseWheelH != 0) timeline.pan(std::round(-io.MouseWheelH * notch));
  if (io.MouseWheel == 0) return;
  if (can_zoom && !io.KeyShift) return timeline.zoom(x, std::pow(kZoomPerNotch, io.MouseWheel));
  scroll_by(timeline, -io.MouseWheel * notch);
}

void use_ruler(const Look& look, const Area& ruler, Timeline& timeline) {
  const double x = ImGui::GetIO().MousePos.x - ruler.left;
  cover("ruler", ruler);
  if (ImGui::IsItemActive() && ImGui::IsMousePosValid()) timeline.scrub(x);
  if (!ImGui::IsItemHovered()) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
  turn_wheel(timeline, x, true);
  if (!timeline.caret()) tooltip(look, "Drag to move the caret, and see each stack and value there");
}

void use_plot(const Area& plot, Timeline& timeline) {
  const ImGuiIO& io = ImGui::GetIO();
  const Timeline::Pointer pointer{io.MousePos.x - plot.left,
                                  static_cast<int>(std::max(io.MousePos.y - plot.top, 0.0F))};
  const bool released = cover("plot", plot);
  const auto was_dragged = [&](int button) { return io.MouseDragMaxDistanceSqr[button] >= 9; };
  bool is_dragging = false;
  for (int button = 0; button < 3; ++button)
    is_dragging |= ImGui::IsItemActive() && io.MouseDown[button] && was_dragged(button);
  if (is_dragging) {
    if (io.MouseDelta.x != 0) timeline.pan(-io.MouseDelta.x);
    scroll_by(timeline, -io.MouseDelta.y);
  }
  if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && !was_dragged(ImGuiMouseButton_Left))
    timeline.select_at(pointer);
  const bool is_pointing = ImGui::IsItemHovered() && !is_dragging;
  timeline.point_at(is_pointing ? std::optional(pointer) : std::nullopt);
  if (!is_pointing) return;
  if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) timeline.zoom_to_selection();
  turn_wheel(timeline, pointer.x, true);
}

void use_names(const Look& look, const TimelineAreas& areas, Timeline& timeline) {
  const bool clicked = cover("names", {areas.names.left, areas.names.top, areas.values.right, areas.names.bottom});
  if (!ImGui::IsItemHovered()) return;
  turn_wheel(timeline, 0, false);
  const ImVec2 mouse = ImGui::GetIO().MousePos;
  const auto y = static_cast<int>(mouse.y - areas.names.top);
  for (const TrackHeader& header : timeline.scene().list.headers) {
    if (y < header.top || y >= header.top + header.height || mouse.x >= areas.names.right) continue;
    tooltip(look, header.title, !header.can_collapse ? "" : header.collapsed ? "click to expand" : "click to collapse");
    if (clicked && header.can_collapse) timeline.toggle(header.id);
  }
}

void use_scroll_bar(const TimelineAreas& areas, Timeline& timeline) {
  const Area& bar = areas.scroll_bar;
  const Area handle = scroll_handle(timeline.scene(), areas);
  cover("scroll bar", bar);
  if (!ImGui::IsItemActive() || handle.height() == 0 || !ImGui::IsMousePosValid()) return;
  const ImGuiIO& io = ImGui::GetIO();
  const bool jumps = ImGui::IsItemActivated() && (io.MousePos.y < handle.top || io.MousePos.y > handle.bottom);
  const float moved = jumps ? io.MousePos.y - (handle.top + handle.bottom) / 2 : io.MouseDelta.y;
  scroll_by(timeline, moved * (static_cast<float>(timeline.scene().content_height) - bar.height()) /
                          (bar.height() - handle.height()));
}

void show_tooltip(const Look& look, const Description& description) {
  ImGui::SetNextWindowSize({std::clamp(width_of(description.title) + look(60), look(250), look(560)), 0});
  ImGui::BeginTooltip();
  {
    const WithFont font(look.fonts.strong);
    const Area line = next_line();
    draw_text(description.color != 0 ? draw_swatch(look, line, description.color) : line, description.title,
              look.theme.text);
  }
  facts(look, description.facts);
  for (const std::string& note : description.notes) paragraph(note, look.theme.text);
  if (!description.location.empty()) {
    const WithFont font(look.fonts.small);
    draw_text(next_line(), description.location.substr(description.location.rfind('/') + 1), look.theme.muted);
  }
  ImGui::EndTooltip();
}

}  // namespace

void timeline_panel(Canvas& canvas, const TimelineAreas& areas, Timeline& timeline) {
  const Look& look = canvas.look();
  fit(timeline, areas, look);
  use_ruler(look, areas.ruler, timeline);
  use_plot(areas.plot, timeline);
  use_names(look, areas, timeline);
  use_scroll_bar(areas, timeline);
  timeline.update();

  const Scene& scene = timeline.scene();
  paint_timeline(canvas, scene, areas);
  if (scene.hovered) show_tooltip(look, scene.hovered->description);
}

}  // namespace kymo
