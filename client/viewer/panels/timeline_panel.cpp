// The timeline in the window: mouse input on the plot, its scroll bar, context menu and tooltip.
#include "client/viewer/paint/marks_painter.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kRowsPerNotch = 3;

void scroll_by(TrackArea& track_area, float pixels) {
  track_area.scroll_by(static_cast<int>(std::lround(pixels)));
}

void mark_range(Timeline::Pointer pointer, TimelinePanel& panel, Timeline& timeline) {
  const Nanos end = timeline.cursor().snap(pointer);
  panel.range_is_marked |= timeline.marks().set_markers(std::min(*panel.range_start, end),
                                                        std::max(*panel.range_start, end), panel.range_is_marked);
}

void click(Canvas& canvas, const TimelineAreas& areas, Timeline::Pointer pointer, Document& document,
           WindowState& window_state) {
  Timeline& timeline = document.timeline();
  for (const Flag& flag : timeline.scene().overlay.pins) {
    if (pin_area(canvas, flag, areas).contains(ImGui::GetIO().MousePos)) return timeline.marks().remove_pin(flag.index);
  }
  if (window_state.is_pinning) return timeline.add_pin(pointer);
  timeline.select_at(pointer);
}

/// Draws the plot's context menu. Returns true while the menu is open.
bool context_menu(const WindowStyle& style, const TimelinePanel& panel, CommandWidgets& commands,
                  ControlPositions& positions) {
  return commands.popup_menu(style, "context", [&] {
    commands.context_items();
    ImGui::Separator();
    if (panel.dragged_track) {
      commands.track_items(style, *panel.dragged_track, positions);
      ImGui::Separator();
    }
    for (const char* menu : {"File", "View", "Go", "Mark", "Find", "Tracks", "Analyze"}) commands.submenu(style, menu);
  });
}

/// Handles mouse input on the plot. Returns true when the pointer hovers over it without dragging.
bool use_plot(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Document& document,
              WindowState& window_state, CommandWidgets& commands, ControlPositions& positions) {
  Timeline& timeline = document.timeline();
  const Area& plot = areas.plot;
  const ImGuiIO& io = ImGui::GetIO();
  const Timeline::Pointer pointer{io.MousePos.x - plot.left,
                                  static_cast<int>(std::max(io.MousePos.y - plot.top, 0.0F))};
  const bool released = cover("plot", plot);
  if (ImGui::IsItemActivated()) {
    panel.range_start = io.KeyShift ? std::optional(timeline.cursor().snap(pointer)) : std::nullopt;
    panel.range_is_marked = window_state.tree_has_focus = false;
  }
  bool is_dragging = false;
  for (int button = 0; button < 3; ++button)
    is_dragging |= ImGui::IsItemActive() && io.MouseDown[button] && was_dragged(button);
  if (is_dragging && panel.range_start && ImGui::IsMousePosValid()) {
    mark_range(pointer, panel, timeline);
  } else if (is_dragging) {
    if (io.MouseDelta.x != 0) timeline.viewport().pan(-io.MouseDelta.x);
    scroll_by(timeline.track_area(), -io.MouseDelta.y);
  }
  const auto was_clicked = [&](ImGuiMouseButton button) {
    return released && ImGui::IsMouseReleased(button) && !was_dragged(button);
  };
  if (was_clicked(ImGuiMouseButton_Left)) click(canvas, areas, pointer, document, window_state);
  if (was_clicked(ImGuiMouseButton_Right)) {
    timeline.select_at(pointer);
    const TrackHeader* header = timeline.scene().header_at(pointer.y);
    panel.dragged_track = header != nullptr ? std::optional(*header) : std::nullopt;
    ImGui::OpenPopup("context");
  }
  const bool is_pointing = ImGui::IsItemHovered() && !is_dragging;
  // The menu's commands act where it was opened.
  if (context_menu(canvas.style(), panel, commands, positions)) return false;
  timeline.point_at(is_pointing ? std::optional(pointer) : std::nullopt);
  if (!is_pointing) return false;
  if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left) && !window_state.is_pinning)
    timeline.selector().zoom_to_selection();
  handle_wheel(timeline, pointer.x, true);
  return true;
}

void use_scroll_bar(const TimelineAreas& areas, Timeline& timeline) {
  const Area& bar = areas.scroll_bar;
  const Area handle = scroll_handle(timeline.scene(), areas);
  cover("scroll bar", bar);
  if (!ImGui::IsItemActive() || handle.height() == 0 || !ImGui::IsMousePosValid()) return;
  const ImGuiIO& io = ImGui::GetIO();
  const bool jumps = ImGui::IsItemActivated() && (io.MousePos.y < handle.top || io.MousePos.y > handle.bottom);
  const float moved = jumps ? io.MousePos.y - (handle.top + handle.bottom) / 2 : io.MouseDelta.y;
  scroll_by(timeline.track_area(), moved * (static_cast<float>(timeline.scene().content_height) - bar.height()) /
                                       (bar.height() - handle.height()));
}

void show_tooltip(Canvas& canvas, const Description& description) {
  const WindowStyle& style = canvas.style();
  ImGui::SetNextWindowSize({std::clamp(width_of(description.title) + style(60), style(250), style(560)), 0});
  ImGui::BeginTooltip();
  {
    const WithFont font(style.fonts.strong);
    const Area line = next_line();
    draw_text(description.color != 0 ? draw_swatch(style, line, description.color) : line, description.title,
              style.theme.text);
  }
  canvas.images.show(description.image, ImGui::GetContentRegionAvail().x);
  facts(style, description.facts);
  for (const std::string& note : description.notes) paragraph(note, style.theme.text);
  if (!description.location.empty()) {
    const WithFont font(style.fonts.small);
    draw_text(next_line(), description.location.substr(description.location.rfind('/') + 1), style.theme.muted);
  }
  ImGui::EndTooltip();
}

}  // namespace

void handle_wheel(Timeline& timeline, double x, bool can_zoom) {
  const ImGuiIO& io = ImGui::GetIO();
  const float notch = kRowsPerNotch * static_cast<float>(timeline.scene().metrics.line);
  if (io.MouseWheelH != 0) timeline.viewport().pan(std::round(-io.MouseWheelH * notch));
  if (io.MouseWheel == 0) return;
  if (can_zoom && !io.KeyShift) return timeline.zoom(x, std::pow(kZoomPerNotch, io.MouseWheel));
  scroll_by(timeline.track_area(), -io.MouseWheel * notch);
}

void timeline_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Document& document,
                    Preferences& preferences, WindowState& window_state, Dialogs& dialogs, CommandWidgets& commands,
                    bool is_busy, ControlPositions& positions) {
  const WindowStyle& style = canvas.style();
  Timeline& timeline = document.timeline();
  const Scene& scene = timeline.scene();
  fit(timeline, areas, style);
  timeline.track_area().hold_heights(ImGui::IsAnyMouseDown());
  // Keys may have changed the marks since the last frame, and flags refer to marks by index.
  timeline.update();
  fill({areas.all.left, areas.all.top, areas.all.right, areas.plot.top}, ink(style.theme.panel));
  overview_panel(canvas, areas, panel, timeline);
  const bool is_pointing = use_plot(canvas, areas, panel, document, window_state, commands, positions);
  names_panel(style, areas, panel, document, commands, positions);
  use_scroll_bar(areas, timeline);
  timeline.update();
  ruler_panel(canvas, areas, panel, document, dialogs, commands, is_busy, positions);
  timeline.update();

  paint_overview(canvas, scene, areas);
  paint_timeline(canvas, scene, areas);
  if (panel.drop_line) {
    const float y = at(areas.plot.top, *panel.drop_line);
    fill({areas.all.left, y - style(1), areas.plot.right, at(y + style(1), panel.drop_height)},
         ink(style.theme.accent, panel.drop_height != 0 ? 0.25F : 1));
  }
  if (panel.enlarge_button) {
    fill(*panel.enlarge_button, ink(style.theme.hover), style(4));
    draw_text(*panel.enlarge_button, panel.is_enlarged ? icon::kMinimize : icon::kMaximize, style.theme.text,
              Side::middle);
  }
  if (is_pointing && window_state.is_pinning) {
    const float x = ImGui::GetIO().MousePos.x;
    fill({x, areas.plot.top, x + 1, areas.plot.bottom}, ink(style.theme.muted));
  }
  if (document.models.shows_hud) hud_panel(style, areas.plot, document, preferences, positions);
  if (is_pointing && scene.hovered) show_tooltip(canvas, scene.hovered->description);
  if (panel.pointed_machine) show_tooltip(canvas, *panel.pointed_machine);
}

}  // namespace kymo::viewer
