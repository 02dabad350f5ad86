#include "client/viewer/widgets/window_style.hpp"

#include <initializer_list>

namespace kymo::viewer {

void apply_style(const WindowStyle& style) {
  ImGuiStyle& imgui_style = ImGui::GetStyle();
  imgui_style = ImGuiStyle();
  imgui_style.WindowPadding = {style(12), style(10)};
  imgui_style.FramePadding = {style(9), style(5)};
  imgui_style.ItemSpacing = {style(8), style(6)};
  imgui_style.ScrollbarSize = style(11);
  imgui_style.FrameRounding = style(4);
  imgui_style.PopupRounding = imgui_style.ScrollbarRounding = imgui_style.WindowRounding = style(6);
  imgui_style.DisabledAlpha = 0.4F;

  const Theme& theme = style.theme;
  const auto set = [&](ImU32 color, std::initializer_list<ImGuiCol> slots) {
    for (const ImGuiCol slot : slots) imgui_style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(color);
  };
  set(0, {ImGuiCol_ChildBg, ImGuiCol_BorderShadow, ImGuiCol_ScrollbarBg, ImGuiCol_MenuBarBg});
  set(ink(theme.text), {ImGuiCol_Text});
  set(ink(theme.muted), {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabActive});
  set(ink(theme.panel), {ImGuiCol_WindowBg, ImGuiCol_PopupBg});
  set(ink(theme.raised), {ImGuiCol_FrameBg, ImGuiCol_FrameBgActive, ImGuiCol_Button, ImGuiCol_HeaderHovered});
  set(ink(theme.hover), {ImGuiCol_FrameBgHovered, ImGuiCol_ButtonHovered, ImGuiCol_ButtonActive, ImGuiCol_HeaderActive,
                         ImGuiCol_ScrollbarGrab, ImGuiCol_ScrollbarGrabHovered, ImGuiCol_Border, ImGuiCol_ResizeGrip});
  set(ink(theme.line), {ImGuiCol_Separator});
  set(ink(theme.accent), {ImGuiCol_CheckMark, ImGuiCol_PlotHistogram, ImGuiCol_SeparatorHovered,
                          ImGuiCol_SeparatorActive, ImGuiCol_ResizeGripHovered, ImGuiCol_ResizeGripActive});
  set(ink(theme.accent, 0.25F), {ImGuiCol_Header, ImGuiCol_TextSelectedBg});
  set(ink(0, theme.is_light ? 0.25F : 0.55F), {ImGuiCol_ModalWindowDimBg});
}

}  // namespace kymo::viewer
