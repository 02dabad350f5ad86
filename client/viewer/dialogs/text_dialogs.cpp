// The dialogs that are one line of text: a prompt, and the command palette.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void pick_any_color(const WindowStyle& style, Prompt& prompt) {
  uint32_t& color = *prompt.color;
  ImGui::SameLine();
  if (flat_button(style, "Other…", prompt.shows_picker)) {
    prompt.shows_picker = !prompt.shows_picker;
    prompt.wants_focus = true;
  }
  tooltip(style, "Any colour");
  if (!prompt.shows_picker) return;
  ImVec4 parts = ImGui::ColorConvertU32ToFloat4(ink(color));
  ImGui::SetNextItemWidth(style(200));
  if (ImGui::ColorPicker3("##color", &parts.x, ImGuiColorEditFlags_DisplayHex | ImGuiColorEditFlags_NoOptions)) {
    const auto byte = [](float part) { return static_cast<uint32_t>(std::lround(std::clamp(part, 0.0F, 1.0F) * 255)); };
    color = byte(parts.x) << 16U | byte(parts.y) << 8U | byte(parts.z);
  }
  prompt.wants_focus |= ImGui::IsItemDeactivated();
}

}  // namespace

bool focused_field(const WindowStyle& style, const char* hint, std::string& text, bool& wants_focus) {
  // A dialog's first frame is hidden while its size is found, and takes no focus.
  if (wants_focus && !ImGui::IsAnyMouseDown()) focus_next_field();
  text_field(style, "text", hint, text, -FLT_MIN, false);
  const bool entered = ImGui::IsItemDeactivated() && was_enter_pressed();
  if (ImGui::IsItemActive()) wants_focus = false;
  return entered;
}

void prompt_dialog(const WindowStyle& style, Dialogs& dialogs, const Document* document, ControlPositions& positions) {
  Prompt& prompt = *dialogs.get<Prompt>();
  bool accepted = focused_field(style, prompt.hint, prompt.text, prompt.wants_focus);
  prompt.list_choices();
  prompt.chosen = std::min(prompt.chosen, std::max<size_t>(prompt.listed.size(), 1) - 1);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (size_t row = 0; row < prompt.listed.size(); ++row) {
    Area line;
    if (clickable_row(style, static_cast<int>(row), style(26), line, row == prompt.chosen)) {
      prompt.chosen = row;
      accepted = true;
    }
    draw_text(line, one_line(prompt.choices[prompt.listed[row]]), style.theme.text);
  }
  ImGui::PopStyleVar();
  for (size_t index = 0; prompt.color && index < kBookmarkColors.size(); ++index) {
    const uint32_t color = kBookmarkColors[index];
    if (index != 0) ImGui::SameLine();
    ImGui::PushID(static_cast<int>(index));
    if (ImGui::InvisibleButton("color", {style(26), style(26)})) {
      prompt.color = color;
      prompt.wants_focus = true;
    }
    ImGui::PopID();
    const Area area = last_item();
    fill({area.left + style(4), area.top + style(4), area.right - style(4), area.bottom - style(4)}, ink(color),
         style(3));
    if (prompt.color == color)
      ImGui::GetWindowDrawList()->AddRect(top_left(area), bottom_right(area), ink(style.theme.text), style(5), 0,
                                          style(2));
  }
  if (prompt.color) pick_any_color(style, prompt);
  paragraph(prompt.validation_error, style.theme.danger);
  ImGui::Dummy({0, style(2)});
  accepted |= main_button(style, "OK");
  tooltip(style, "Accept", "Enter");
  ImGui::SameLine();
  if (prompt.can_browse) {
    const bool browses = ImGui::Button("Browse…");
    positions.note("browse");
    tooltip(style, "Pick the file");
    ImGui::SameLine();
    if (browses) return dialogs.browse(document);
  }
  if (!accepted) return;
  if (!prompt.listed.empty()) prompt.text = prompt.choices[prompt.listed[prompt.chosen]];
  prompt.validation_error = prompt.apply(prompt);
  prompt.listed_for.reset();
  prompt.wants_focus = true;
  if (prompt.validation_error.empty()) dialogs.close();
}

void palette_dialog(const WindowStyle& style, Dialogs& dialogs, CommandWidgets& commands) {
  constexpr size_t kRows = 10;
  CommandPalette& palette = *dialogs.get<CommandPalette>();
  const bool entered = focused_field(style, "part of a command's name", palette.text, palette.wants_focus);
  if (ImGui::IsItemEdited()) palette.chosen = 0;
  const std::vector<const Action*> matches = commands.find(palette.text);
  palette.chosen = std::min(palette.chosen, std::max<size_t>(matches.size(), 1) - 1);

  const Action* picked = entered && !matches.empty() ? matches[palette.chosen] : nullptr;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (size_t row = 0, index = std::max(palette.chosen + 1, kRows) - kRows; row < kRows; ++row, ++index) {
    Area line;
    if (index >= matches.size()) {
      line = next_line(style(26));
      if (index == 0)
        draw_text(line, "No command that can be used now has that in its name.", style.theme.muted, Side::middle);
      continue;
    }
    if (clickable_row(style, static_cast<int>(row), style(26), line, index == palette.chosen)) picked = matches[index];
    draw_text(line, matches[index]->keys_text, style.theme.muted, Side::right);
    draw_text(line, matches[index]->menu, style.theme.muted);
    line.left += style(70);
    draw_text(line, matches[index]->title, style.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::Spacing();
  palette.wants_focus |= entered;
  if (picked == nullptr) return;
  dialogs.close();
  commands.run(picked->run);
}

}  // namespace kymo::viewer
