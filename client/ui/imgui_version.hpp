// All that differs between versions of Dear ImGui, from Debian 12's 1.86 on.
#pragma once

#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#include <imgui.h>
#include <imgui_freetype.h>

#include <cstdint>
#include <type_traits>

namespace kymo {

#if IMGUI_VERSION_NUM < 19200

inline void use_freetype(ImFontAtlas& atlas) {
  atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
}
inline void use_light_hinting(ImFontConfig& config) {
  config.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
}
/// Between frames.
inline void replace_fonts(const auto& add_fonts) {
  ImGui::GetIO().Fonts->Clear();
  add_fonts();
  ImGui_ImplOpenGL3_DestroyFontsTexture();
  ImGui_ImplOpenGL3_CreateFontsTexture();
}

#else

inline void use_freetype(ImFontAtlas& atlas) {
  atlas.SetFontLoader(ImGuiFreeType::GetFontLoader());
}
inline void use_light_hinting(ImFontConfig& config) {
  config.FontLoaderFlags = ImGuiFreeTypeLoaderFlags_LightHinting;
}
inline void replace_fonts(const auto& add_fonts) {
  ImGui::GetIO().Fonts->ClearFonts();
  add_fonts();
}

#endif

/// It is a pointer in some versions, and a number in others.
template <typename Id = ImTextureID>
Id texture_id(uint32_t texture) {
  if constexpr (std::is_pointer_v<Id>) {
    return reinterpret_cast<Id>(uintptr_t{texture});
  } else {
    return texture;
  }
}

/// A child window that has padding but no border.
inline void begin_padded_child(const char* name, ImVec2 size, ImVec2 padding, ImGuiWindowFlags flags = 0) {
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, padding);
#if IMGUI_VERSION_NUM < 19000
  ImGui::BeginChild(name, size, false, flags | ImGuiWindowFlags_AlwaysUseWindowPadding);
#else
  ImGui::BeginChild(name, size, ImGuiChildFlags_AlwaysUseWindowPadding, flags);
#endif
  ImGui::PopStyleVar();
}

inline bool was_enter_pressed() {
#if IMGUI_VERSION_NUM < 18700
  return ImGui::IsKeyPressed(ImGui::GetKeyIndex(ImGuiKey_Enter)) ||
         ImGui::IsKeyPressed(ImGui::GetKeyIndex(ImGuiKey_KeyPadEnter));
#else
  return ImGui::IsKeyPressed(ImGuiKey_Enter) || ImGui::IsKeyPressed(ImGuiKey_KeypadEnter);
#endif
}

/// Call it between the back end's NewFrame and Dear ImGui's. Before 1.87 the back end polls the mouse, and so puts a
/// quick click wherever the pointer has got to since.
inline void set_mouse(ImVec2 place, const bool (&buttons)[3]) {
  ImGuiIO& io = ImGui::GetIO();
#if IMGUI_VERSION_NUM < 18700
  io.MousePos = place;
  for (int button = 0; button < 3; ++button) io.MouseDown[button] = buttons[button];
#else
  io.ConfigInputTrickleEventQueue = false;
  io.AddMousePosEvent(place.x, place.y);
  for (int button = 0; button < 3; ++button) io.AddMouseButtonEvent(button, buttons[button]);
#endif
}

}  // namespace kymo
