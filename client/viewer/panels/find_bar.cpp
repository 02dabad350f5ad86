// The find bar: the fields of a zone search, and its count of matches.
#include <fmt/core.h>

#include "client/analysis/search/zone_search.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/app/commands.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

struct Field {
  const char* hint;
  const char* meaning;
  float share = 0;  // of the fields' width
};
constexpr Field kFields[] = {{"zone name", "Part of a zone's name", 0.21F},
                             {"duration", "Such as >2ms, <50us or 1ms..5ms. A time alone is the least", 0.15F},
                             {"value", "A number that is attached to it: 42, >100 or 1..5", 0.1F},
                             {"text", "Part of a text that is attached to it", 0.12F},
                             {"thread", "Part of its thread's name", 0.12F},
                             {"where", "Conditions on its attributes, such as: tenant=acme and size>4096", 0.3F}};

constexpr Field kTimings[] = {{"duration", "The zone's length"},
                              {"self time", "Its length less its children's"},
                              {"CPU time", "The time in it in which its thread ran"},
                              {"period", "The time since the last zone of its name began"}};

/// The menu beside the duration field, which chooses the time to search by. Returns true when the choice has changed.
bool timing_menu(const WindowStyle& style, Timing& timing, CommandWidgets& commands, ControlPositions& positions) {
  const Area field = last_item();
  ImGui::SameLine(0, 1);
  if (ImGui::Button(icon::kExpanded)) ImGui::OpenPopup("timings");
  positions.note("timings");
  tooltip(style, "Which of a zone's times is meant");
  if (ImGui::IsPopupOpen("timings")) ImGui::SetNextWindowPos({field.left, field.bottom + style(2)});
  const Timing before = timing;
  commands.popup_menu(style, "timings", [&] {
    for (size_t index = 0; index < std::size(kTimings); ++index) {
      if (ImGui::MenuItem(kTimings[index].hint, kTimings[index].meaning, timing == static_cast<Timing>(index)))
        timing = static_cast<Timing>(index);
      positions.note(std::string("by ") + kTimings[index].hint);
    }
  });
  return timing != before;
}

/// Describes the search's conditions that the fields do not show: the timing and the context.
std::string limits_of(const Timeline& timeline) {
  const Timing timing = timeline.search()->query().timing;
  const Context& context = timeline.tracks().context;
  return (timing != Timing::length ? std::string(" by ") + kTimings[static_cast<size_t>(timing)].hint : "") +
         (context.kind != Context::Kind::all ? " · " + shortened(context_title(context)) : "");
}

/// The search's status text, and its colour.
std::pair<std::string, uint32_t> outcome_of(const WindowStyle& style, const Document& document) {
  for (const std::string& error : document.finder.form.errors) {
    if (!error.empty()) return {printable(error), style.theme.danger};
  }
  const Timeline& timeline = document.timeline();
  const Scene& scene = timeline.scene();
  if (timeline.search() == nullptr) return {"Type in any of these fields", style.theme.muted};
  const std::string count = (scene.selected_match != 0 ? format_count(scene.selected_match) + " of " : "") +
                            format_count(scene.matches) + (scene.matches == 1 ? " match" : " matches") +
                            limits_of(timeline);
  if (scene.searched < 1)
    return {fmt::format("{} so far, {:.0f} %", count, std::floor(100 * scene.searched)), style.theme.muted};
  if (scene.matches == 0 && timeline.search()->query().needs_schedule())
    return {count + "; locks, states and spans run on no core", style.theme.warning};
  const bool is_hidden = scene.selected_match != 0 && timeline.selection() && timeline.selection()->zone &&
                         !timeline.track_area().shows(timeline.selection()->track);
  return {(is_hidden ? "On a hidden track: " : "") + count,
          scene.matches != 0 && !is_hidden ? style.theme.text : style.theme.warning};
}

}  // namespace

void find_bar(const WindowStyle& style, const Area& area, Document& document, CommandWidgets& commands,
              ControlPositions& positions) {
  FindBarState& finder = document.finder;
  ZoneQueryForm& form = finder.form;
  begin_panel(style, "find", area, {style(10), style(4)},
              ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  const float width = std::clamp((area.width() - style(300)) * 0.68F, style(350), style(900));
  bool changed = false;
  finder.has_focus = false;
  for (size_t field = 0; field < ZoneQueryForm::kFields; ++field) {
    if (field != 0) ImGui::SameLine(0, style(4));
    if (field == ZoneQueryForm::kName && finder.wants_focus) focus_next_field();
    const Field& labels = kFields[field];
    const bool is_time = field == ZoneQueryForm::kDuration;
    changed |= text_field(style, labels.hint, is_time ? kTimings[static_cast<size_t>(form.timing)].hint : labels.hint,
                          form.fields[field], std::floor(width * labels.share), !form.errors[field].empty());
    finder.has_focus |= ImGui::IsItemActive();
    positions.note(labels.hint);
    tooltip(style, form.errors[field].empty() ? labels.meaning : printable(form.errors[field]));
    if (is_time) changed |= timing_menu(style, form.timing, commands, positions);
  }
  finder.wants_focus &= !finder.has_focus;
  changed |= expression_switch(style, form.uses_expressions);
  positions.note("expressions");
  if (changed) document.apply_find();

  for (const Action& action : actions()) {
    if (action.location != Action::Location::find_bar) continue;
    ImGui::SameLine(0, style(2));
    commands.action_button(style, action, positions);
  }
  const auto [outcome, color] = outcome_of(style, document);
  draw_text({last_item().right + style(12), area.top, area.right - style(42), area.bottom}, outcome, color);
  ImGui::SameLine(area.width() - style(38));
  if (flat_button(style, icon::kClose)) document.show_finder(false);
  tooltip(style, "Stop finding", "Esc");
  ImGui::EndChild();
  fill({area.left, area.bottom - 1, area.right, area.bottom}, ink(style.theme.line));
}

}  // namespace kymo::viewer
