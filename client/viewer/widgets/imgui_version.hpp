// All that differs between versions of Dear ImGui, from Debian 12's 1.86 on.
#pragma once

#include <imgui.h>

// Debian keeps the back ends in a folder, and other distributions beside imgui.h.
#if __has_include(<backends/imgui_impl_glfw.h>)
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#else
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>
#endif

#if __has_include(<imgui_freetype.h>)
#include <imgui_freetype.h>
#endif

#include <cstdint>
#include <type_traits>

#include "client/namespaces.hpp"

namespace kymo::viewer {

#if !__has_include(<imgui_freetype.h>)

// Dear ImGui was built without FreeType. Its own rasteriser does no hinting.
inline void use_freetype(ImFontAtlas& /*atlas*/) {}
inline void use_light_hinting(ImFontConfig& /*config*/) {}

#elif IMGUI_VERSION_NUM < 19200

inline void use_freetype(ImFontAtlas& atlas) {
  atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
}
inline void use_light_hinting(ImFontConfig& config) {
  config.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
}

#else

inline void use_freetype(ImFontAtlas& atlas) {
  atlas.SetFontLoader(ImGuiFreeType::GetFontLoader());
}
inline void use_light_hinting(ImFontConfig& config) {
  config.FontLoaderFlags = ImGuiFreeTypeLoaderFlags_LightHinting;
}

#endif

/// Replaces the atlas's fonts with those that `add_fonts` loads. Call it between frames.
inline void replace_fonts(const auto& add_fonts) {
#if IMGUI_VERSION_NUM < 19200
  ImGui::GetIO().Fonts->Clear();
  add_fonts();
  ImGui_ImplOpenGL3_DestroyFontsTexture();
  ImGui_ImplOpenGL3_CreateFontsTexture();
#else
  ImGui::GetIO().Fonts->ClearFonts();
  add_fonts();
#endif
}

/// An OpenGL texture as an ImTextureID, which is a pointer in some versions and a number in others.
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
inline void set_mouse(ImVec2 position, const bool (&buttons)[3]) {
  ImGuiIO& io = ImGui::GetIO();
#if IMGUI_VERSION_NUM < 18700
  io.MousePos = position;
  for (int button = 0; button < 3; ++button) io.MouseDown[button] = buttons[button];
#else
  io.ConfigInputTrickleEventQueue = false;
  io.AddMousePosEvent(position.x, position.y);
  for (int button = 0; button < 3; ++button) io.AddMouseButtonEvent(button, buttons[button]);
#endif
}

/// Call it after the back end's key callback. In later versions that callback asks for the keyboard's present state,
/// which is no longer the state at the time of a queued key.
inline void set_modifiers([[maybe_unused]] bool control, [[maybe_unused]] bool shift, [[maybe_unused]] bool alt) {
#if IMGUI_VERSION_NUM >= 18900
  ImGuiIO& io = ImGui::GetIO();
  io.AddKeyEvent(ImGuiMod_Ctrl, control);
  io.AddKeyEvent(ImGuiMod_Shift, shift);
  io.AddKeyEvent(ImGuiMod_Alt, alt);
#endif
}

}  // namespace kymo::viewer
