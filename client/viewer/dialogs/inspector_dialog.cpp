// The dialog for writing, loading and running inspectors.
#include <imgui.h>
#include <imgui_stdlib.h>

#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/shaped_text.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_text(const Look& look, InspectorForm& form, ControlPositions& positions) {
  const WithFont font(look.fonts.code);
  if (form.wants_focus && !ImGui::IsAnyMouseDown()) focus_next_field();
  const float height = std::clamp(ImGui::GetIO().DisplaySize.y - look(330), look(60), look(230));
  if (ImGui::InputTextMultiline("##inspectors", &form.text, {-FLT_MIN, height})) form.check();
  if (ImGui::IsItemActive()) form.wants_focus = false;
  positions.note("inspectors' text");
  ShapedText::present().note_typed(form.text);
}

void show_transition(const Look& look, InspectorForm& form, ControlPositions& positions) {
  field_label(look, "Transition");
  for (const auto& [hint, state] : {std::pair{"from state", &form.from}, {"to state", &form.to}}) {
    text_field(look, hint, hint, *state, look(100), false);
    positions.note(hint);
    tooltip(look, "An inspector starts in the first state that it names. From *, it goes from any state");
    ImGui::SameLine(0, look(4));
  }
  drop_button(look, "trigger", InspectorForm::kTriggers[form.trigger].title, look(122), look.theme.text);
  positions.note("trigger");
  tooltip(look, "What fires it");
  if (ImGui::BeginPopup("trigger")) {
    for (size_t place = 0; place < InspectorForm::kTriggers.size(); ++place) {
      if (named_item(look, InspectorForm::kTriggers[place].title, place == form.trigger)) form.trigger = place;
      positions.note(InspectorForm::kTriggers[place].title);
    }
    ImGui::EndPopup();
  }
  ImGui::SameLine(0, look(4));
  text_field(look, "subject", InspectorForm::kTriggers[form.trigger].hint, form.subject, -look(62), false);
  positions.note("subject");
  ImGui::SameLine(0, look(4));
  if (ImGui::Button("Add", {-FLT_MIN, 0})) form.add_transition();
  positions.note("Add");
  tooltip(look, "Write it at the end of the last inspector");
}

}  // namespace

void inspector_dialog(const Look& look, Document& document, Preferences& preferences, Dialogs& dialogs,
                      ControlPositions& positions) {
  InspectorForm& form = dialogs.inspector_form;
  paragraph("An inspector is a small state machine that runs over the capture. Its result is a state track.",
            look.theme.muted);
  show_text(look, form, positions);
  show_transition(look, form, positions);
  field_label(look, "File");
  text_field(look, "path", "a text file of inspectors", form.path, -look(62), false);
  positions.note("inspectors' file");
  ImGui::SameLine(0, look(4));
  if (ImGui::Button("Load", {-FLT_MIN, 0})) form.load();
  positions.note("Load");
  tooltip(look, "Add the file's inspectors to the text");
  paragraph(form.complaint, look.theme.danger);
  ImGui::Dummy({0, look(2)});
  if (main_button(look, "Run")) dialogs.accept_inspectors(document, preferences);
  positions.note("Run");
  tooltip(look, "Run them, and keep them with the capture", "Ctrl+Enter");
  ImGui::SameLine();
  if (ImGui::Button("Add an example")) form.add_example();
  positions.note("Add an example");
  tooltip(look, "From a request to its reply, flagging those over 5 ms");
  ImGui::SameLine();
}

}  // namespace kymo::viewer
