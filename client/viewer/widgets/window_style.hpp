// The window's theme, scale and fonts, and conversions from Area to Dear ImGui's vectors.
#pragma once

#include <imgui.h>

#include "client/viewer/paint/style.hpp"

namespace kymo::viewer {

struct Fonts {
  ImFont* regular = nullptr;
  ImFont* strong = nullptr;
  ImFont* small = nullptr;
  ImFont* code = nullptr;
  ImFont* title = nullptr;

  [[nodiscard]] ImFont* operator[](Font font) const {
    ImFont* const all[] = {regular, strong, small, code, title};
    return all[static_cast<int>(font)];
  }
};

/// The theme and scale of a Style, with the fonts that Dear ImGui has loaded for them.
struct WindowStyle : Style {
  Fonts fonts;
};

/// Sets Dear ImGui's own colours and sizes.
void apply_style(const WindowStyle& style);

inline ImVec2 operator+(ImVec2 left, ImVec2 right) {
  return {left.x + right.x, left.y + right.y};
}

inline ImVec2 top_left(const Area& area) {
  return {area.left, area.top};
}

inline ImVec2 bottom_right(const Area& area) {
  return {area.right, area.bottom};
}

inline ImVec2 size_of(const Area& area) {
  return {area.width(), area.height()};
}

}  // namespace kymo::viewer
