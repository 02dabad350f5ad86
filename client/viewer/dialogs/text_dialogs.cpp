// The dialogs that are one line of text: a prompt, and the command palette.
#include "client/viewer/app/commands.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void pick_any_color(const Look& look, Prompt& prompt) {
  uint32_t& color = *prompt.color;
  ImGui::SameLine();
  if (flat_button(look, "Other…", prompt.shows_picker)) {
    prompt.shows_picker = !prompt.shows_picker;
    prompt.wants_focus = true;
  }
  tooltip(look, "Any colour");
  if (!prompt.shows_picker) return;
  ImVec4 parts = ImGui::ColorConvertU32ToFloat4(ink(color));
  ImGui::SetNextItemWidth(look(200));
  if (ImGui::ColorPicker3("##color", &parts.x, ImGuiColorEditFlags_DisplayHex | ImGuiColorEditFlags_NoOptions)) {
    const auto byte = [](float part) { return static_cast<uint32_t>(std::lround(std::clamp(part, 0.0F, 1.0F) * 255)); };
    color = byte(parts.x) << 16U | byte(parts.y) << 8U | byte(parts.z);
  }
  prompt.wants_focus |= ImGui::IsItemDeactivated();
}

}  // namespace

bool focused_field(const Look& look, const char* hint, std::string& text, bool& wants_focus) {
  // A dialog's first frame is hidden while its size is found, and takes no focus.
  if (wants_focus && !ImGui::IsAnyMouseDown()) focus_next_field();
  text_field(look, "text", hint, text, -FLT_MIN, false);
  const bool entered = ImGui::IsItemDeactivated() && was_enter_pressed();
  if (ImGui::IsItemActive()) wants_focus = false;
  return entered;
}

void prompt_dialog(const Look& look, Dialogs& dialogs, const Document* document, ControlPositions& positions) {
  Prompt& prompt = *dialogs.get<Prompt>();
  bool accepted = focused_field(look, prompt.hint, prompt.text, prompt.wants_focus);
  prompt.list_choices();
  prompt.chosen = std::min(prompt.chosen, std::max<size_t>(prompt.listed.size(), 1) - 1);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (size_t row = 0; row < prompt.listed.size(); ++row) {
    Area line;
    if (clickable_row(look, static_cast<int>(row), look(26), line, row == prompt.chosen)) {
      prompt.chosen = row;
      accepted = true;
    }
    draw_text(line, one_line(prompt.choices[prompt.listed[row]]), look.theme.text);
  }
  ImGui::PopStyleVar();
  for (size_t index = 0; prompt.color && index < kBookmarkColors.size(); ++index) {
    const uint32_t color = kBookmarkColors[index];
    if (index != 0) ImGui::SameLine();
    ImGui::PushID(static_cast<int>(index));
    if (ImGui::InvisibleButton("color", {look(26), look(26)})) {
      prompt.color = color;
      prompt.wants_focus = true;
    }
    ImGui::PopID();
    const Area area = last_item();
    fill({area.left + look(4), area.top + look(4), area.right - look(4), area.bottom - look(4)}, ink(color), look(3));
    if (prompt.color == color)
      ImGui::GetWindowDrawList()->AddRect(top_left(area), bottom_right(area), ink(look.theme.text), look(5), 0,
                                          look(2));
  }
  if (prompt.color) pick_any_color(look, prompt);
  paragraph(prompt.complaint, look.theme.danger);
  ImGui::Dummy({0, look(2)});
  accepted |= main_button(look, "OK");
  tooltip(look, "Accept", "Enter");
  ImGui::SameLine();
  if (prompt.can_browse) {
    const bool browses = ImGui::Button("Browse…");
    positions.note("browse");
    tooltip(look, "Pick the file");
    ImGui::SameLine();
    if (browses) return dialogs.browse(document);
  }
  if (!accepted) return;
  if (!prompt.listed.empty()) prompt.text = prompt.choices[prompt.listed[prompt.chosen]];
  prompt.complaint = prompt.apply(prompt);
  prompt.listed_for.reset();
  prompt.wants_focus = true;
  if (prompt.complaint.empty()) dialogs.close();
}

void palette_dialog(const Look& look, Dialogs& dialogs, CommandWidgets& commands) {
  constexpr size_t kRows = 10;
  CommandPalette& palette = *dialogs.get<CommandPalette>();
  const bool entered = focused_field(look, "part of a command's name", palette.text, palette.wants_focus);
  if (ImGui::IsItemEdited()) palette.chosen = 0;
  const std::vector<const Action*> matches = commands.find(palette.text);
  palette.chosen = std::min(palette.chosen, std::max<size_t>(matches.size(), 1) - 1);

  const Action* picked = entered && !matches.empty() ? matches[palette.chosen] : nullptr;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (size_t row = 0, place = std::max(palette.chosen + 1, kRows) - kRows; row < kRows; ++row, ++place) {
    Area line;
    if (place >= matches.size()) {
      line = next_line(look(26));
      if (place == 0)
        draw_text(line, "No command that can be used now has that in its name.", look.theme.muted, Side::middle);
      continue;
    }
    if (clickable_row(look, static_cast<int>(row), look(26), line, place == palette.chosen)) picked = matches[place];
    draw_text(line, matches[place]->keys_text, look.theme.muted, Side::right);
    draw_text(line, matches[place]->menu, look.theme.muted);
    line.left += look(70);
    draw_text(line, matches[place]->title, look.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::Spacing();
  palette.wants_focus |= entered;
  if (picked == nullptr) return;
  dialogs.close();
  commands.run(picked->run);
}

}  // namespace kymo::viewer
