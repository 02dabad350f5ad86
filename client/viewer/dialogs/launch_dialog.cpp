// The dialog that launches a program, and chooses what to record of it.
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

using Mode = LaunchForm::Mode;

void show_modes(const WindowStyle& style, LaunchForm& form, ControlPositions& positions) {
  field_label(style, "Record");
  for (const auto& [title, mode, meaning] :
       {std::tuple{"Zones", Mode::zones, "What the program marks with Kymo"},
        {"Sampling", Mode::sampling, "Its stacks, many times a second; it needs no Kymo in it"},
        {"Both", Mode::both, "Samples, and its zones if it has any"}}) {
    if (flat_button(style, title, form.mode == mode)) form.mode = mode;
    positions.note(title);
    tooltip(style, meaning);
    ImGui::SameLine(0, style(2));
  }
  ImGui::BeginDisabled(form.mode == Mode::zones);
  ImGui::SameLine(0, style(16));
  text_field(style, "rate", "", form.rate, style(62), false);
  tooltip(style, "Samples a second, of each thread");
  ImGui::SameLine(0, style(5));
  ImGui::TextDisabled("Hz");
  ImGui::SameLine(0, style(16));
  ImGui::Checkbox("Blocked threads too", &form.observe_options.wall);
  tooltip(style, "Also count where threads wait, as --wall does");
  ImGui::EndDisabled();
}

void show_charts(const WindowStyle& style, ObserveOptions& observe_options) {
  constexpr size_t kPerLine = 5;
  for (size_t index = 0; index < kChartNames.size(); ++index) {
    if (index % kPerLine == 0) field_label(style, index == 0 ? "Charts" : "");
    if (index % kPerLine != 0) ImGui::SameLine(0, style(2));
    if (flat_button(style, kChartNames[index], (observe_options.charts & bit_of(index)) != 0))
      observe_options.charts ^= bit_of(index);
    tooltip(style, "Record this chart, if the machine has it");
  }
}

}  // namespace

void launch_dialog(const WindowStyle& style, Dialogs& dialogs, DocumentSwitcher& switcher,
                   ControlPositions& positions) {
  LaunchForm& form = dialogs.launch_form;
  field_label(style, "Program");
  focused_field(style, "a path, or a name on the PATH", form.program, form.wants_focus);
  positions.note("Program");
  for (const auto& [title, hint, text] : {std::tuple{"Arguments", "with quotes, as in a shell", &form.arguments},
                                          {"Folder", "where it starts; by default the viewer's", &form.folder},
                                          {"Environment", "NAME=value OTHER=\"two words\"", &form.environment},
                                          {"Machine", "a host for ssh; by default this one", &form.ssh_host}}) {
    field_label(style, title);
    text_field(style, title, hint, *text, -FLT_MIN, false);
    positions.note(title);
  }
  show_modes(style, form, positions);
  field_label(style, "Also trace");
  ImGui::Checkbox("Locks", &form.preloading.traces_locks);
  positions.note("trace locks");
  tooltip(style, "Its waits for mutexes, conditions and the like, with their stacks, as --locks does");
  ImGui::SameLine(0, style(16));
  ImGui::Checkbox("Memory", &form.preloading.traces_memory);
  positions.note("trace memory");
  tooltip(style, "Its malloc and free, with their stacks, as --memory does");
  ImGui::SameLine(0, style(16));
  ImGui::Checkbox("GPU", &form.preloading.traces_gpu);
  positions.note("trace gpu");
  tooltip(style, "Its frames and its GPU's work, from Vulkan or OpenGL, as --gpu does");
  ImGui::SameLine(0, style(16));
  if (ImGui::Checkbox("Frame images", &form.takes_frame_images)) form.preloading.traces_gpu |= form.takes_frame_images;
  form.takes_frame_images &= form.preloading.traces_gpu;
  positions.note("frame images");
  tooltip(style, "With the GPU, a small picture of each frame, as --frame-images does");
  show_charts(style, form.observe_options);
  paragraph(form.validation_error, style.theme.danger);
  ImGui::Dummy({0, style(2)});
  if (main_button(style, "Launch")) switcher.accept_launch();
  tooltip(style, "Start it, and watch it live", "Enter");
  ImGui::SameLine();
}

}  // namespace kymo::viewer
