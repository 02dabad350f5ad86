// The dialog that launches a program, and chooses what to record of it.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

using Mode = LaunchForm::Mode;

void show_modes(const Look& look, LaunchForm& form, ControlPositions& positions) {
  field_label(look, "Record");
  for (const auto& [title, mode, meaning] :
       {std::tuple{"Zones", Mode::zones, "What the program marks with Kymo"},
        {"Sampling", Mode::sampling, "Its stacks, many times a second; it needs no Kymo in it"},
        {"Both", Mode::both, "Samples, and its zones if it has any"}}) {
    if (flat_button(look, title, form.mode == mode)) form.mode = mode;
    positions.note(title);
    tooltip(look, meaning);
    ImGui::SameLine(0, look(2));
  }
  ImGui::BeginDisabled(form.mode == Mode::zones);
  ImGui::SameLine(0, look(16));
  text_field(look, "rate", "", form.rate, look(62), false);
  tooltip(look, "Samples a second, of each thread");
  ImGui::SameLine(0, look(5));
  ImGui::TextDisabled("Hz");
  ImGui::SameLine(0, look(16));
  ImGui::Checkbox("Blocked threads too", &form.observe_options.wall);
  tooltip(look, "Also count where threads wait, as --wall does");
  ImGui::EndDisabled();
}

void show_charts(const Look& look, ObserveOptions& observe_options) {
  constexpr size_t kInALine = 5;
  for (size_t place = 0; place < kChartNames.size(); ++place) {
    if (place % kInALine == 0) field_label(look, place == 0 ? "Charts" : "");
    if (place % kInALine != 0) ImGui::SameLine(0, look(2));
    if (flat_button(look, kChartNames[place], (observe_options.charts & bit_of(place)) != 0))
      observe_options.charts ^= bit_of(place);
    tooltip(look, "Record this chart, if the machine has it");
  }
}

}  // namespace

void launch_dialog(const Look& look, Dialogs& dialogs, DocumentSwitcher& switcher, ControlPositions& positions) {
  LaunchForm& form = dialogs.launch_form;
  field_label(look, "Program");
  focused_field(look, "a path, or a name on the PATH", form.program, form.wants_focus);
  positions.note("Program");
  for (const auto& [title, hint, text] : {std::tuple{"Arguments", "with quotes, as in a shell", &form.arguments},
                                          {"Folder", "where it starts; by default the viewer's", &form.folder},
                                          {"Environment", "NAME=value OTHER=\"two words\"", &form.environment}}) {
    field_label(look, title);
    text_field(look, title, hint, *text, -FLT_MIN, false);
    positions.note(title);
  }
  show_modes(look, form, positions);
  field_label(look, "Also trace");
  ImGui::Checkbox("Locks", &form.preloading.traces_locks);
  positions.note("trace locks");
  tooltip(look, "Its waits for mutexes, conditions and the like, with their stacks, as --locks does");
  ImGui::SameLine(0, look(16));
  ImGui::Checkbox("Memory", &form.preloading.traces_memory);
  positions.note("trace memory");
  tooltip(look, "Its malloc and free, with their stacks, as --memory does");
  show_charts(look, form.observe_options);
  paragraph(form.complaint, look.theme.danger);
  ImGui::Dummy({0, look(2)});
  if (main_button(look, "Launch")) switcher.accept_launch();
  tooltip(look, "Start it, and watch it live", "Enter");
  ImGui::SameLine();
}

}  // namespace kymo::viewer
