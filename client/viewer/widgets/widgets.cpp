#include "client/viewer/widgets/widgets.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include "client/viewer/timeline/display/display_list.hpp"
#include "client/viewer/widgets/fonts.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/shaped_text.hpp"

namespace kymo::viewer {

float width_of(std::string_view text) {
  if (!is_plain(text)) return ShapedText::present().width_of(text);
  return text.empty() ? 0 : ImGui::CalcTextSize(text.data(), text.data() + text.size()).x;
}

float draw_text(const Area& area, std::string_view text, uint32_t color, Side side) {
  if (!is_plain(text)) return ShapedText::present().draw_line(area, text, color, side);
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
  ImGui::GetWindowDrawList()->AddText(
      {start_in(area, width, side), std::floor(area.top + (area.height() - ImGui::GetFontSize()) / 2)}, ink(color),
      text.data(), text.data() + text.size());
  return width;
}

void fill(const Area& area, ImU32 color, float rounding) {
  ImGui::GetWindowDrawList()->AddRectFilled(top_left(area), bottom_right(area), color, rounding);
}

Area draw_swatch(const WindowStyle& style, const Area& area, uint32_t color) {
  const float top = std::floor(area.top + (area.height() - style(9)) / 2);
  fill({area.left, top, area.left + style(9), top + style(9)}, ink(color), style(2));
  return {area.left + style(16), area.top, area.right, area.bottom};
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

void paragraph(std::string_view text, uint32_t color, float width) {
  if (!is_plain(text))
    return ShapedText::present().paragraph(text, color, width != 0 ? width : ImGui::GetContentRegionAvail().x);
  ImGui::PushStyleColor(ImGuiCol_Text, ink(color));
  ImGui::PushTextWrapPos(width != 0 ? ImGui::GetCursorPosX() + width : 0);
  if (!text.empty()) ImGui::TextUnformatted(text.data(), text.data() + text.size());
  ImGui::PopTextWrapPos();
  ImGui::PopStyleColor();
}

void heading(const WindowStyle& style, std::string_view text) {
  const WithFont font(style.fonts.strong);
  draw_text(next_line(), text, style.theme.muted);
}

void facts(const WindowStyle& style, const std::vector<Fact>& list) {
  for (const Fact& fact : list) {
    Area line = next_line();
    // The name gives way first, down to a third of the line.
    const float room = std::max(line.width() - width_of(fact.value) - style(12), line.width() / 3);
    line.left +=
        draw_text({line.left, line.top, line.left + room, line.bottom}, fact.name, style.theme.muted) + style(11);
    draw_text(line, fact.value, style.theme.text, Side::right);
  }
}

bool clickable_row(const WindowStyle& style, int id, float height, Area& area, bool selected) {
  ImGui::PushID(id);
  const bool clicked = ImGui::InvisibleButton("row", {std::max(ImGui::GetContentRegionAvail().x, 1.0F), height});
  ImGui::PopID();
  area = last_item();
  if (selected || ImGui::IsItemHovered()) {
    fill(area, selected ? ink(style.theme.accent, 0.25F) : ink(style.theme.raised), style(4));
  }
  area.left += style(8);
  area.right -= style(8);
  return clicked;
}

bool flat_button(const WindowStyle& style, const char* label, bool is_highlighted) {
  ImGui::PushStyleColor(ImGuiCol_Button, is_highlighted ? ink(style.theme.accent, 0.18F) : 0);
  ImGui::PushStyleColor(ImGuiCol_Text, ink(is_highlighted ? style.theme.accent : style.theme.text));
  const bool clicked = ImGui::Button(label);
  ImGui::PopStyleColor(2);
  return clicked;
}

bool main_button(const WindowStyle& style, const char* label) {
  ImGui::PushStyleColor(ImGuiCol_Button, ink(style.theme.accent, 0.9F));
  ImGui::PushStyleColor(ImGuiCol_ButtonHovered, ink(style.theme.accent));
  ImGui::PushStyleColor(ImGuiCol_ButtonActive, ink(style.theme.accent, 0.75F));
  ImGui::PushStyleColor(ImGuiCol_Text, ink(style.theme.background));
  const WithFont font(style.fonts.strong);
  const bool clicked = ImGui::Button(label);
  ImGui::PopStyleColor(4);
  return clicked;
}

void drop_button(const WindowStyle& style, const char* name, std::string_view text, float width, uint32_t color) {
  if (ImGui::Button((std::string("##") + name).c_str(), {width, 0})) ImGui::OpenPopup(name);
  Area area = last_item();
  area = {area.left + style(9), area.top, area.right - style(9), area.bottom};
  area.right -= draw_text(area, icon::kExpanded, style.theme.muted, Side::right) + style(4);
  draw_text(area, text, color);
}

bool named_item(const WindowStyle& style, std::string_view name, bool is_on) {
  const std::string line = one_line(name);
  const ImVec2 first = ImGui::GetCursorScreenPos();
  const float width = std::max(std::min(width_of(line), style(360)) + style(30), ImGui::GetContentRegionAvail().x);
  ImGui::PushID(name.data(), name.data() + name.size());
  const bool clicked = ImGui::Selectable("##item", false, 0, {width, 0});
  ImGui::PopID();
  Area area{first.x, first.y, first.x + width, first.y + ImGui::GetFontSize()};
  if (is_on) draw_text(area, icon::kCheck, style.theme.text, Side::right);
  area.right -= style(24);
  draw_text(area, line, style.theme.text);
  return clicked;
}

void field_label(const WindowStyle& style, const char* text) {
  ImGui::AlignTextToFramePadding();
  ImGui::TextDisabled("%s", text);
  ImGui::SameLine(style(116));
}

void long_list(const WindowStyle& style, const char* id, float width, size_t count,
               const std::function<void(uint32_t)>& show_item) {
  const float height = ImGui::GetTextLineHeightWithSpacing();
  ImGui::BeginChild(id, {style(width), height * static_cast<float>(std::clamp<size_t>(count, 1, 10))});
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(count), height);
  while (clipper.Step()) {
    for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index) {
      ImGui::PushID(index);
      show_item(static_cast<uint32_t>(index));
      ImGui::PopID();
    }
  }
  ImGui::EndChild();
}

bool text_field(const WindowStyle& style, const char* id, const char* hint, std::string& text, float width,
                bool is_wrong) {
  ImGui::SetNextItemWidth(width);
  ImGui::PushID(id);
  ImGui::PushStyleColor(ImGuiCol_FrameBg, is_wrong ? ink(style.theme.danger, 0.3F) : ink(style.theme.raised));
  const bool changed = ImGui::InputTextWithHint("##field", hint, &text, ImGuiInputTextFlags_AutoSelectAll);
  ImGui::PopStyleColor();
  ImGui::PopID();
  ShapedText::present().note_typed(text);
  return changed;
}

bool expression_switch(const WindowStyle& style, bool& is_on) {
  ImGui::SameLine(0, style(2));
  const bool clicked = flat_button(style, ".*", is_on);
  tooltip(
      style,
      "Regular expressions, in which case matters unless they start with (?i). Otherwise plain text, in either case");
  is_on = is_on != clicked;
  return clicked;
}

void tooltip(const WindowStyle& style, std::string_view text, std::string_view keys) {
  if (!ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled) || ImGui::IsItemActive() || text.empty()) return;
  // Show no tooltip until the pointer moves after a click, since it would cover the click's result.
  const ImGuiIO& io = ImGui::GetIO();
  if (io.MousePos.x == io.MouseClickedPos[0].x && io.MousePos.y == io.MouseClickedPos[0].y) return;
  const WithFont font(style.fonts.regular);
  ImGui::BeginTooltip();
  paragraph(text, style.theme.text, style(480));
  if (!keys.empty()) {
    ImGui::SameLine(0, style(14));
    ImGui::TextDisabled("%.*s", static_cast<int>(keys.size()), keys.data());
  }
  ImGui::EndTooltip();
}

bool cover(const char* name, const Area& area) {
  ImGui::SetCursorScreenPos(top_left(area));
  return ImGui::InvisibleButton(
      name, {std::max(area.width(), 1.0F), std::max(area.height(), 1.0F)},
      ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle | ImGuiButtonFlags_MouseButtonRight);
}

bool was_dragged(ImGuiMouseButton button) {
  constexpr float kLeastDrag = 3;
  return ImGui::GetIO().MouseDragMaxDistanceSqr[button] >= kLeastDrag * kLeastDrag;
}

void begin_panel(const WindowStyle& style, const char* name, const Area& area, ImVec2 padding, ImGuiWindowFlags flags) {
  fill(area, ink(style.theme.panel));
  ImGui::SetCursorScreenPos(top_left(area));
  begin_padded_child(name, size_of(area), padding, flags);
}

}  // namespace kymo::viewer
