// The dialog for writing, loading and running inspectors.
#include <imgui.h>
#include <imgui_stdlib.h>

#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/shaped_text.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_text(const WindowStyle& style, InspectorForm& form, ControlPositions& positions) {
  const WithFont font(style.fonts.code);
  if (form.wants_focus && !ImGui::IsAnyMouseDown()) focus_next_field();
  const float height = std::clamp(ImGui::GetIO().DisplaySize.y - style(330), style(60), style(230));
  if (ImGui::InputTextMultiline("##inspectors", &form.text, {-FLT_MIN, height})) form.check();
  if (ImGui::IsItemActive()) form.wants_focus = false;
  positions.note("inspectors' text");
  ShapedText::present().note_typed(form.text);
}

void show_transition(const WindowStyle& style, InspectorForm& form, ControlPositions& positions) {
  field_label(style, "Transition");
  for (const auto& [hint, state] : {std::pair{"from state", &form.from}, {"to state", &form.to}}) {
    text_field(style, hint, hint, *state, style(100), false);
    positions.note(hint);
    tooltip(style, "An inspector starts in the first state that it names. From *, it goes from any state");
    ImGui::SameLine(0, style(4));
  }
  drop_button(style, "trigger", InspectorForm::kTriggers[form.trigger].title, style(122), style.theme.text);
  positions.note("trigger");
  tooltip(style, "What fires it");
  if (ImGui::BeginPopup("trigger")) {
    for (size_t index = 0; index < InspectorForm::kTriggers.size(); ++index) {
      if (named_item(style, InspectorForm::kTriggers[index].title, index == form.trigger)) form.trigger = index;
      positions.note(InspectorForm::kTriggers[index].title);
    }
    ImGui::EndPopup();
  }
  ImGui::SameLine(0, style(4));
  text_field(style, "subject", InspectorForm::kTriggers[form.trigger].hint, form.subject, -style(62), false);
  positions.note("subject");
  ImGui::SameLine(0, style(4));
  if (ImGui::Button("Add", {-FLT_MIN, 0})) form.add_transition();
  positions.note("Add");
  tooltip(style, "Write it at the end of the last inspector");
}

}  // namespace

void inspector_dialog(const WindowStyle& style, Document& document, Preferences& preferences, Dialogs& dialogs,
                      ControlPositions& positions) {
  InspectorForm& form = dialogs.inspector_form;
  paragraph("An inspector is a small state machine that runs over the capture. Its result is a state track.",
            style.theme.muted);
  show_text(style, form, positions);
  show_transition(style, form, positions);
  field_label(style, "File");
  text_field(style, "path", "a text file of inspectors", form.path, -style(62), false);
  positions.note("inspectors' file");
  ImGui::SameLine(0, style(4));
  if (ImGui::Button("Load", {-FLT_MIN, 0})) form.load();
  positions.note("Load");
  tooltip(style, "Add the file's inspectors to the text");
  paragraph(form.validation_error, style.theme.danger);
  ImGui::Dummy({0, style(2)});
  if (main_button(style, "Run")) dialogs.accept_inspectors(document, preferences);
  positions.note("Run");
  tooltip(style, "Run them, and keep them with the capture", "Ctrl+Enter");
  ImGui::SameLine();
  if (ImGui::Button("Add an example")) form.add_example();
  positions.note("Add an example");
  tooltip(style, "From a request to its reply, flagging those over 5 ms");
  ImGui::SameLine();
}

}  // namespace kymo::viewer
