#include "client/ui/widgets.hpp"

#include "client/ui/imgui_version.hpp"

namespace kymo {

float width_of(std::string_view text) {
  return text.empty() ? 0 : ImGui::CalcTextSize(text.data(), text.data() + text.size()).x;
}

float draw_text(const Area& area, std::string_view text, uint32_t color, Side side) {
  constexpr std::string_view kEllipsis = "…";
  std::string shortened;
  if (width_of(text) > area.width()) {
    const char* end = text.data();
    ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), area.width() - width_of(kEllipsis), 0, text.data(),
                                    text.data() + text.size(), &end);
    if (end - text.data() < 2) return 0;
    text = shortened.assign(text.data(), end).append(kEllipsis);
  }
  if (text.empty()) return 0;
  const float width = width_of(text);
  const float slack = side == Side::left ? 0 : (area.width() - width) / (side == Side::middle ? 2.0F : 1.0F);
  ImGui::GetWindowDrawList()->AddText(
      {std::floor(area.left + slack), std::floor(area.top + (area.height() - ImGui::GetFontSize()) / 2)}, ink(color),
      text.data(), text.data() + text.size());
  return width;
}

void fill(const Area& area, ImU32 color, float rounding) {
  ImGui::GetWindowDrawList()->AddRectFilled(area.first(), area.last(), color, rounding);
}

Area draw_swatch(const Look& look, const Area& area, uint32_t color) {
  const float top = std::floor(area.top + (area.height() - look(9)) / 2);
  fill({area.left, top, area.left + look(9), top + look(9)}, ink(color), look(2));
  return {area.left + look(16), area.top, area.right, area.bottom};
}

Area next_line(float height) {
  ImGui::Dummy({ImGui::GetContentRegionAvail().x, height});
  return last_item();
}

Area last_item() {
  const ImVec2 first = ImGui::GetItemRectMin();
  const ImVec2 last = ImGui::GetItemRectMax();
  return {first.x, first.y, last.x, last.y};
}

void paragraph(std::string_view text, uint32_t color) {
  ImGui::PushStyleColor(ImGuiCol_Text, ink(color));
  ImGui::PushTextWrapPos(0);
  if (!text.empty()) ImGui::TextUnformatted(text.data(), text.data() + text.size());
  ImGui::PopTextWrapPos();
  ImGui::PopStyleColor();
}

void heading(const Look& look, std::string_view text) {
  const WithFont font(look.fonts.strong);
  draw_text(next_line(), text, look.theme.muted);
}

void facts(const Look& look, const std::vector<Fact>& list) {
  for (const Fact& fact : list) {
    Area line = next_line();
    // The name gives way first, down to a third of the line.
    const float room = std::max(line.width() - width_of(fact.value) - look(12), line.width() / 3);
    line.left +=
        draw_text({line.left, line.top, line.left + room, line.bottom}, fact.name, look.theme.muted) + look(11);
    draw_text(line, fact.value, look.theme.text, Side::right);
  }
}

bool clickable_row(const Look& look, int id, float height, Area& area, bool selected) {
  ImGui::PushID(id);
  const bool clicked = ImGui::InvisibleButton("row", {std::max(ImGui::GetContentRegionAvail().x, 1.0F), height});
  ImGui::PopID();
  area = last_item();
  if (selected || ImGui::IsItemHovered()) {
    fill(area, selected ? ink(look.theme.accent, 0.25F) : ink(look.theme.raised), look(4));
  }
  area.left += look(8);
  area.right -= look(8);
  return clicked;
}

bool flat_button(const Look& look, const char* label, bool lit) {
  ImGui::PushStyleColor(ImGuiCol_Button, lit ? ink(look.theme.accent, 0.18F) : 0);
  ImGui::PushStyleColor(ImGuiCol_Text, ink(lit ? look.theme.accent : look.theme.text));
  const bool clicked = ImGui::Button(label);
  ImGui::PopStyleColor(2);
  return clicked;
}

bool main_button(const Look& look, const char* label) {
  ImGui::PushStyleColor(ImGuiCol_Button, ink(look.theme.accent, 0.9F));
  ImGui::PushStyleColor(ImGuiCol_ButtonHovered, ink(look.theme.accent));
  ImGui::PushStyleColor(ImGuiCol_ButtonActive, ink(look.theme.accent, 0.75F));
  ImGui::PushStyleColor(ImGuiCol_Text, ink(look.theme.background));
  const WithFont font(look.fonts.strong);
  const bool clicked = ImGui::Button(label);
  ImGui::PopStyleColor(4);
  return clicked;
}

void tooltip(const Look& look, std::string_view text, std::string_view keys) {
  if (!ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled) || ImGui::IsItemActive() || text.empty()) return;
  const WithFont font(look.fonts.regular);
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(look(480));
  ImGui::TextUnformatted(text.data(), text.data() + text.size());
  ImGui::PopTextWrapPos();
  if (!keys.empty()) {
    ImGui::SameLine(0, look(14));
    ImGui::TextDisabled("%.*s", static_cast<int>(keys.size()), keys.data());
  }
  ImGui::EndTooltip();
}

bool cover(const char* name, const Area& area) {
  ImGui::SetCursorScreenPos(area.first());
  return ImGui::InvisibleButton(
      name, {std::max(area.width(), 1.0F), std::max(area.height(), 1.0F)},
      ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle | ImGuiButtonFlags_MouseButtonRight);
}

bool was_dragged(ImGuiMouseButton button) {
  constexpr float kLeastDrag = 3;
  return ImGui::GetIO().MouseDragMaxDistanceSqr[button] >= kLeastDrag * kLeastDrag;
}

void begin_panel(const Look& look, const char* name, const Area& area, ImVec2 padding, ImGuiWindowFlags flags) {
  fill(area, ink(look.theme.panel));
  ImGui::SetCursorScreenPos(area.first());
  begin_padded_child(name, area.size(), padding, flags);
}

}  // namespace kymo
