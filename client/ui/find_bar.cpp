#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"
#include "client/ui/commands.hpp"
#include "client/ui/icons.hpp"
#include "client/ui/panels.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

struct Field {
  const char* hint;
  const char* meaning;
  float share;  // of the fields' width
};
constexpr Field kFields[] = {{"zone name", "Part of a zone's name", 0.3F},
                             {"duration", "Its length: >2ms, <50us or 1ms..5ms. A time alone is the least", 0.205F},
                             {"value", "A number that is attached to it: 42, >100 or 1..5", 0.145F},
                             {"text", "Part of a text that is attached to it", 0.175F},
                             {"thread", "Part of its thread's name", 0.175F}};

/// And its colour.
std::pair<std::string, uint32_t> outcome_of(const Look& look, const Document& document) {
  for (const std::string& error : document.finder.form.errors) {
    if (!error.empty()) return {printable(error), look.theme.danger};
  }
  const Timeline& timeline = document.timeline();
  const Scene& scene = timeline.scene();
  if (timeline.search() == nullptr) return {"Type in any of these fields", look.theme.muted};
  const std::string count = (scene.selected_match != 0 ? format_count(scene.selected_match) + " of " : "") +
                            format_count(scene.matches) + (scene.matches == 1 ? " match" : " matches");
  if (scene.searched < 1)
    return {fmt::format("{} so far, {:.0f} %", count, std::floor(100 * scene.searched)), look.theme.muted};
  const bool is_hidden =
      timeline.selection() && timeline.selection()->zone && !timeline.shows(timeline.selection()->track);
  return {(is_hidden ? "On a hidden track: " : "") + count,
          scene.matches != 0 && !is_hidden ? look.theme.text : look.theme.warning};
}

}  // namespace

void find_bar(const Look& look, const Area& area, Workspace& workspace, Landmarks& landmarks) {
  Document& document = *workspace.document();
  Finder& finder = document.finder;
  ZoneQueryForm& form = finder.form;
  begin_panel(look, "find", area, {look(10), look(4)},
              ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  const float width = std::clamp((area.width() - look(200)) * 0.6F, look(350), look(720));
  bool changed = false;
  finder.has_focus = false;
  for (size_t field = 0; field < ZoneQueryForm::kFields; ++field) {
    if (field != 0) ImGui::SameLine(0, look(4));
    if (field == ZoneQueryForm::kName && finder.wants_focus) ImGui::SetKeyboardFocusHere();
    const Field& look_of = kFields[field];
    changed |= text_field(look, look_of.hint, look_of.hint, form.fields[field], std::floor(width * look_of.share),
                          !form.errors[field].empty());
    finder.has_focus |= ImGui::IsItemActive();
    landmarks.note(look_of.hint);
    tooltip(look, form.errors[field].empty() ? look_of.meaning : printable(form.errors[field]));
  }
  finder.wants_focus &= !finder.has_focus;
  changed |= expression_switch(look, form.uses_expressions);
  landmarks.note("expressions");
  if (changed) document.apply_find();

  for (const Action& action : actions()) {
    if (action.place != Action::Place::find_bar) continue;
    ImGui::SameLine(0, look(2));
    action_button(look, action, workspace, landmarks);
  }
  const auto [outcome, color] = outcome_of(look, document);
  draw_text({last_item().right + look(12), area.top, area.right - look(42), area.bottom}, outcome, color);
  ImGui::SameLine(area.width() - look(38));
  if (flat_button(look, icon::kClose)) document.show_finder(false);
  tooltip(look, "Stop finding", "Esc");
  ImGui::EndChild();
  fill({area.left, area.bottom - 1, area.right, area.bottom}, ink(look.theme.line));
}

}  // namespace kymo
