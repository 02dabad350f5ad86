// Input on the ruler: the caret, markers and bookmarks, the field for the visible time, and the row height buttons.
#include <imgui.h>
#include <imgui_stdlib.h>

#include "client/analysis/units.hpp"
#include "client/viewer/app/commands.hpp"
#include "client/viewer/paint/marks_painter.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void use_scale_field(const WindowStyle& style, const Area& area, TimelinePanel& panel, Timeline& timeline) {
  const WithFont font(style.fonts.small);
  const std::optional<Nanos> span = parse_time(panel.scale_text);
  const bool is_wrong = panel.edits_scale && span.value_or(0) == 0;
  if (!panel.edits_scale) panel.scale_text = timeline.scene().span_label;
  ImGui::SetCursorScreenPos(top_left(area));
  ImGui::SetNextItemWidth(area.width());
  ImGui::PushStyleColor(ImGuiCol_Text, ink(is_wrong ? style.theme.danger : style.theme.text));
  const bool entered = ImGui::InputText("##scale", &panel.scale_text,
                                        ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
  ImGui::PopStyleColor();
  panel.edits_scale = ImGui::IsItemActive();
  tooltip(style, "The time in view. Type another, such as 20ms");
  if (is_wrong)
    draw_text({area.right + style(28), area.top, area.right + style(110), area.top + style(18)}, "needs a unit",
              style.theme.danger);
  if (const Nanos typed = parse_time(panel.scale_text).value_or(0); entered && typed != 0) set_span(timeline, typed);
}

void show_row_arrows(const WindowStyle& style, const TimelineAreas& areas, CommandWidgets& commands,
                     ControlPositions& positions) {
  const WithFont font(style.fonts.small);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {style(4), 0});
  float top = areas.scale_field.top - style(2);
  for (const Action& action : actions()) {
    if (action.location != Action::Location::ruler) continue;
    ImGui::SetCursorScreenPos({areas.scale_field.right + style(8), top});
    commands.action_button(style, action, positions);
    top = last_item().bottom;
  }
  ImGui::PopStyleVar();
  // Without this label, the buttons seem to step the scale field. The lower half has the heading of the values.
  draw_text({last_item().right, areas.scale_field.top - style(2), areas.ruler.left, last_item().top}, "row height",
            style.theme.muted);
}

/// Drags a marker by its tag. Returns true while a marker is held.
bool drag_marker(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Timeline& timeline) {
  const ImVec2 mouse = ImGui::GetIO().MousePos;
  const double x = mouse.x - areas.ruler.left;
  if (ImGui::IsItemActivated()) {
    panel.dragged_marker.reset();
    panel.range_is_marked = false;
    for (const Flag& flag : timeline.scene().overlay.markers) {
      if (!marker_area(canvas, timeline.scene().overlay, flag, areas).contains(mouse)) continue;
      panel.dragged_marker = flag.index;
      panel.marker_offset = flag.x - x;
    }
  }
  if (!panel.dragged_marker) return false;
  if (!was_dragged(ImGuiMouseButton_Left)) return true;
  auto markers = timeline.marks().now().markers;
  markers[*panel.dragged_marker] =
      timeline.cursor().snap({x + panel.marker_offset, static_cast<int>(mouse.y - areas.plot.top)});
  panel.range_is_marked |= timeline.marks().set_markers(markers[0], markers[1], panel.range_is_marked);
  return true;
}

/// A bookmark's popup. It stays while the pointer is on it or on the bookmark, so that its buttons can be reached.
void show_bookmark_card(const WindowStyle& style, const Area& tag, size_t index, TimelinePanel& panel,
                        Document& document, Dialogs& dialogs, ControlPositions& positions) {
  Timeline& timeline = document.timeline();
  const Bookmark bookmark = timeline.marks().now().bookmarks[index];
  ImGui::SetNextWindowPos({tag.left, tag.bottom});
  ImGui::SetNextWindowSize({style(250), 0});
  ImGui::Begin("bookmark", nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
  {
    const WithFont font(style.fonts.strong);
    paragraph(one_line(bookmark.title), style.theme.text);
  }
  facts(style, {{"Time", format_moment(bookmark.time - timeline.scene().snapshot->begin, 1)}});
  if (ImGui::Button("Edit…")) dialogs.ask(edit_bookmark_prompt(timeline, index));
  positions.note("edit_button");
  tooltip(style, "Change its title or colour", "double-click");
  ImGui::SameLine();
  const bool deletes = ImGui::Button("Delete");
  positions.note("delete_button");
  tooltip(style, "Remove it; Ctrl+Z brings it back");
  if (ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) && !deletes) panel.bookmark_card = index;
  ImGui::End();
  if (deletes) timeline.marks().remove_bookmark(index);
}

}  // namespace

void ruler_panel(Canvas& canvas, const TimelineAreas& areas, TimelinePanel& panel, Document& document, Dialogs& dialogs,
                 CommandWidgets& commands, bool is_busy, ControlPositions& positions) {
  const WindowStyle& style = canvas.style();
  Timeline& timeline = document.timeline();
  use_scale_field(style, areas.scale_field, panel, timeline);
  show_row_arrows(style, areas, commands, positions);

  const ImVec2 mouse = ImGui::GetIO().MousePos;
  const double x = mouse.x - areas.ruler.left;
  cover("ruler", areas.ruler);
  const bool is_hovered = ImGui::IsItemHovered();
  const Flag* pointed = nullptr;
  const Flag* flag_with_card = nullptr;
  for (const Flag& flag : timeline.scene().overlay.bookmarks) {
    if (is_hovered && bookmark_area(canvas, flag, areas).contains(mouse)) pointed = &flag;
    if (panel.bookmark_card == flag.index && !is_hovered) flag_with_card = &flag;
  }
  if (ImGui::IsItemActive() && ImGui::IsMousePosValid() && !drag_marker(canvas, areas, panel, timeline)) {
    if (pointed != nullptr && !was_dragged(ImGuiMouseButton_Left)) {
      timeline.set_caret(timeline.marks().now().bookmarks[pointed->index].time);
    } else {
      timeline.scrub(x);
    }
  }
  if (is_hovered) {
    if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
      dialogs.ask(pointed != nullptr ? edit_bookmark_prompt(timeline, pointed->index)
                                     : new_bookmark_prompt(timeline, timeline.cursor().snap({x, -1})));
    }
    ImGui::SetMouseCursor(pointed != nullptr ? ImGuiMouseCursor_Hand : ImGuiMouseCursor_ResizeEW);
    handle_wheel(timeline, x, true);
    if (!timeline.caret() && pointed == nullptr)
      tooltip(style, "Drag to move the caret. Double-click to add a bookmark");
  }

  panel.bookmark_card.reset();
  if (pointed != nullptr && !ImGui::IsItemActive()) {
    flag_with_card = pointed;
    panel.bookmark_card = pointed->index;
  }
  if (flag_with_card != nullptr && !dialogs.is_any_open() && !is_busy)
    show_bookmark_card(style, bookmark_area(canvas, *flag_with_card, areas), flag_with_card->index, panel, document,
                       dialogs, positions);
}

}  // namespace kymo::viewer
