// The Events panel: all events in order of time, with a search of the messages.
#include <fmt/core.h>

#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_controls(const WindowStyle& style, EventList& list, ControlPositions& positions) {
  const float right = ImGui::GetWindowPos().x + ImGui::GetWindowWidth() - style(8);
  EventFilter filter = list.filter();
  ImGui::BeginDisabled(!filter.text.is_empty());
  for (const auto& [title, is_on] : {std::pair{"Zones", &filter.zones},
                                     {"Frames", &filter.frames},
                                     {"Counters", &filter.counters},
                                     {"Messages", &filter.messages}}) {
    ImGui::PushID("kinds");
    if (flat_button(style, title, filter.text.is_empty() ? *is_on : is_on == &filter.messages)) *is_on = !*is_on;
    ImGui::PopID();
    positions.note(std::string("list ") + title);
    tooltip(style, "List this kind of event, or leave it out");
    ImGui::SameLine(0, style(2));
  }
  ImGui::EndDisabled();
  list.set_filter(filter);

  ImGui::SameLine(0, style(8));
  const float width = std::min(right - ImGui::GetCursorScreenPos().x - style(34), style(260));
  if (std::exchange(list.search_wants_focus, false)) focus_next_field();
  bool changed = text_field(style, "messages", "search messages", list.search_text, width, !list.search_error.empty());
  tooltip(style, "List only the messages that have this", "Ctrl+M");
  changed |= expression_switch(style, list.uses_expression);
  if (changed) list.apply_search();
}

struct EventCells {
  Area time;
  Area thread;
  Area kind;
  Area name;
  Area value;

  EventCells(const WindowStyle& style, const Area& line) {
    const float unit = std::min(style(10), std::floor(line.width() / 70));
    time = {line.left, line.top, line.left + style(112), line.bottom};
    thread = {time.right + 2 * unit, line.top, time.right + 15 * unit, line.bottom};
    kind = {thread.right + unit, line.top, thread.right + 8 * unit, line.bottom};
    value = {line.right - 13 * unit, line.top, line.right, line.bottom};
    name = {kind.right + unit, line.top, value.left - unit, line.bottom};
  }
};

void show_rows(const WindowStyle& style, EventList& list, Timeline& timeline, ControlPositions& positions) {
  const std::optional<Nanos> caret = timeline.caret();
  std::optional<Nanos> previous;
  int id = 0;
  for (const EventList::Row& row : list.rows()) {
    Area line;
    if (clickable_row(style, id++, style(22), line, list.chosen() == row.position))
      list.choose(row, timeline, Reveal::pan);
    if (ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
      list.choose(row, timeline, Reveal::fit);
    if (id == 1) positions.note("first_event");
    if (caret && !list.chosen() && row.position.time >= *caret && previous.value_or(*caret) < *caret)
      fill({line.left - style(8), line.top - style(1), line.right + style(8), line.top}, ink(style.theme.text));
    previous = row.position.time;

    const EventCells cells(style, line);
    draw_text(cells.time, row.time, style.theme.muted, Side::right);
    draw_text(cells.thread, row.thread, style.theme.muted);
    draw_text(cells.kind, row.kind, style.theme.muted);
    if (row.color != 0) draw_swatch(style, cells.name, row.color);
    draw_text({cells.name.left + style(16), line.top, cells.name.right, line.bottom}, row.name, style.theme.text);
    draw_text(cells.value, row.value, style.theme.text, Side::right);
  }
}

void use_scroll_bar(const WindowStyle& style, const Area& bar, EventList& list, ControlPositions& positions) {
  const std::optional<double> position = list.position();
  if (!position) return;
  const float length = std::min(style(28), bar.height() / 2);
  cover("events bar", bar);
  positions.note("events_bar");
  if (ImGui::IsItemActive() && ImGui::IsMousePosValid() &&
      (ImGui::IsItemActivated() || ImGui::GetIO().MouseDelta.y != 0))
    list.drag_to((ImGui::GetIO().MousePos.y - bar.top - length / 2) / (bar.height() - length));
  const float top = bar.top + std::round(static_cast<float>(*position) * (bar.height() - length));
  fill({bar.left + 2, top, bar.right - 2, top + length}, ink(style.theme.muted, 0.5F), style(3));
}

std::string remark_on(const EventList& list) {
  if (!list.search_error.empty()) return list.search_error;
  if (const std::optional<double> done = list.progress()) return fmt::format("Searching… {:.0f} %", 100 * *done);
  if (!list.rows().empty() || !list.is_settled()) return {};
  return list.filter().text.is_empty() ? "There are no events of the kinds that are switched on."
                                       : "No message has that.";
}

}  // namespace

void events_panel(const WindowStyle& style, Document& document, ControlPositions& positions) {
  constexpr float kRowsPerNotch = 3;
  EventList& list = document.events;
  show_controls(style, list, positions);

  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  const Area line = next_line(style(24));
  const Area bar{line.right - style(11), line.bottom, line.right, line.bottom + ImGui::GetContentRegionAvail().y};
  const EventCells cells(style, {line.left + style(8), line.top, bar.left - style(8), line.bottom});
  if (const std::string remark = remark_on(list); !remark.empty()) {
    draw_text({cells.time.left, line.top, line.right, line.bottom}, remark,
              list.search_error.empty() ? style.theme.muted : style.theme.danger);
  } else {
    draw_text(cells.time, "Time", style.theme.muted, Side::right);
    draw_text(cells.thread, "Thread", style.theme.muted);
    draw_text(cells.kind, "Kind", style.theme.muted);
    draw_text(cells.name, list.filter().text.is_empty() ? "Name or text" : list.count_text(), style.theme.muted);
    draw_text(cells.value, "Duration or value", style.theme.muted, Side::right);
  }

  list.set_height(static_cast<size_t>(std::max(bar.height(), 0.0F) / style(22)));
  ImGui::BeginChild("events", {bar.left - line.left, 0}, false,
                    ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  if (const float wheel = ImGui::GetIO().MouseWheel; wheel != 0 && ImGui::IsWindowHovered())
    list.scroll(static_cast<int>(std::copysign(std::ceil(std::abs(wheel) * kRowsPerNotch), -wheel)));
  show_rows(style, list, document.timeline(), positions);
  ImGui::EndChild();
  use_scroll_bar(style, bar, list, positions);
  ImGui::PopStyleVar();
}

}  // namespace kymo::viewer
