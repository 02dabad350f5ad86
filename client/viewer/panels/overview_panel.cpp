// The overview above the timeline and the time scroll bar under it: their input and painting.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

using DragHandle = TimelinePanel::DragHandle;

DragHandle drag_handle_at(const WindowStyle& style, const Scene& scene, double x) {
  // All of a narrow box is for moving it, so its resize handles lie just outside it.
  const double reach = style(4);
  const double inside = scene.view_right - scene.view_left > 4 * reach ? reach : -reach;
  if (x < scene.view_left + inside - 2 * reach || x > scene.view_right - inside + 2 * reach) return DragHandle::none;
  return x < scene.view_left + inside    ? DragHandle::left
         : x > scene.view_right - inside ? DragHandle::right
                                         : DragHandle::middle;
}

void drag(const TimelinePanel& panel, Nanos time, Viewport& viewport) {
  const Nanos moved = time - panel.drag_start_time;
  const Range range = panel.drag_start_range;
  if (panel.drag_handle == DragHandle::left)
    return viewport.drag_to({std::min(range.from + moved, range.to - 1), range.to});
  if (panel.drag_handle == DragHandle::right)
    return viewport.drag_to({range.from, std::max(range.to + moved, range.from + 1)});
  viewport.drag_to({range.from + moved, range.to + moved});
}

void use_overview(const WindowStyle& style, const Area& plot, TimelinePanel& panel, Timeline& timeline) {
  const Scene& scene = timeline.scene();
  const ImVec2 mouse = ImGui::GetIO().MousePos;
  const double x = mouse.x - plot.left;
  const bool released = cover("overview", plot);
  const Flag* bookmark = flag_near(scene.overview_overlay.bookmarks, x, style(5));
  const bool is_on_frames = mouse.y >= at(plot.top, scene.overview.frames_top);
  const DragHandle drag_handle = drag_handle_at(style, scene, x);

  if (ImGui::IsItemActivated()) {
    const Range range = timeline.view().range();
    panel.drag_handle = drag_handle;
    panel.drag_start_range = {range.from, range.to - 1};
    // A drag that starts outside the box centres the box on the pointer.
    panel.drag_start_time =
        drag_handle == DragHandle::none ? range.from + (range.to - range.from) / 2 : scene.overview.view.time_at(x);
  }
  if (ImGui::IsItemActive() && was_dragged(ImGuiMouseButton_Left) && ImGui::IsMousePosValid())
    drag(panel, timeline.scene().overview.view.time_at(x), timeline.viewport());
  if (released && !was_dragged(ImGuiMouseButton_Left)) {
    if (bookmark != nullptr) {
      go_to_time(timeline, timeline.marks().now().bookmarks[bookmark->index].time);
    } else if (is_on_frames) {
      go_to_overview_frame(timeline, x);
    } else {
      drag(panel, timeline.scene().overview.view.time_at(x), timeline.viewport());
    }
  }
  if (!ImGui::IsItemHovered()) return;
  if (drag_handle == DragHandle::left || drag_handle == DragHandle::right)
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
  if (bookmark != nullptr) return tooltip(style, bookmark->text, "click to go there");
  tooltip(style, is_on_frames ? "Click a frame to go there" : "Drag the red box or its edges to move the view");
}

}  // namespace

void overview_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Timeline& timeline) {
  if (areas.overview.height() > 0) use_overview(canvas.style(), areas.overview, panel, timeline);

  const Area& bar = areas.time_bar;
  cover("time bar", bar);
  if (!ImGui::IsItemActive() || !ImGui::IsMousePosValid()) return;
  const ImGuiIO& io = ImGui::GetIO();
  const Area handle = time_handle(timeline.scene(), areas);
  const bool jumps = ImGui::IsItemActivated() && (io.MousePos.x < handle.left || io.MousePos.x > handle.right);
  const float moved = jumps ? io.MousePos.x - (handle.left + handle.right) / 2 : io.MouseDelta.x;
  if (moved != 0) timeline.viewport().pan(moved * timeline.scene().overview.view.scale() / timeline.view().scale());
}

void paint_overview(Canvas& canvas, const Scene& scene, const TimelineAreas& areas) {
  const WindowStyle& style = canvas.style();
  const Theme& theme = style.theme;
  const Area& plot = areas.overview;
  fill(time_handle(scene, areas), ink(theme.muted, 0.5F), style(3));
  if (plot.height() <= 0) return;

  const WithFont font(style.fonts.small);
  fill({areas.all.left, plot.top, plot.left, plot.bottom}, ink(theme.panel));
  fill({plot.left - 1, plot.top, plot.left, plot.bottom}, ink(theme.line));
  const float split = at(plot.top, scene.overview.frames_top);
  const Area names{areas.all.left + style(12), plot.top, plot.left - style(10), split};
  draw_text(names, "Overview", theme.text);
  draw_text(names, "stack depth", theme.muted, Side::right);
  const float scale_top = at(plot.top, scene.overview.scale_top);
  if (scene.overview.frames)
    draw_text({names.left, split, names.right, scale_top}, "frame times", theme.muted, Side::right);

  canvas.strips(scene.overview.list, plot, std::nullopt);
  const Surface::Clip clip(canvas, plot);
  paint_budget_lines(canvas, scene.overview.list, plot);
  for (const Tick& tick : scene.overview.ticks) {
    const float x = at(plot.left, tick.x);
    if (tick.label.empty() || x + style(4) + width_of(tick.label) > plot.right) continue;
    fill({x, scale_top, x + 1, plot.bottom}, ink(theme.line));
    draw_text({x + style(4), scale_top, plot.right, plot.bottom}, tick.label, theme.muted);
  }
  const Overlay& overlay = scene.overview_overlay;
  fill({at(plot.left, overlay.range_left), plot.top, at(plot.left, overlay.range_right), plot.bottom},
       ink(theme.accent, 0.2F));
  for (const Flag& flag : overlay.bookmarks) {
    const float x = at(plot.left, flag.x);
    fill({x, plot.top, x + 1, plot.bottom}, ink(flag.color));
    ImGui::GetWindowDrawList()->AddTriangleFilled({x - style(5), plot.top}, {x + 1 + style(5), plot.top},
                                                  {x + 0.5F, plot.top + style(9)}, ink(flag.color));
  }
  const float left = std::floor(plot.left + static_cast<float>(scene.view_left));
  const Area box{left, plot.top + 1,
                 std::max(std::ceil(plot.left + static_cast<float>(scene.view_right)), left + style(3)),
                 plot.bottom - 1};
  ImGui::GetWindowDrawList()->AddRect(top_left(box), bottom_right(box), ink(theme.danger), style(2), 0, style(1.5F));
}

}  // namespace kymo::viewer
