// All that differs between versions of Dear ImGui, from Debian 12's 1.86 on.
#pragma once

#include <backends/imgui_impl_glfw.h>
#include <imgui.h>
#include <imgui_freetype.h>

namespace kymo {

#if IMGUI_VERSION_NUM < 19200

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
