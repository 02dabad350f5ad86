#pragma once

#include <imgui.h>

#include <cmath>
#include <cstdint>

namespace kymo {

/// Colours are 0xRRGGBB.
struct Theme {
  bool is_light;
  uint32_t background;  // of the timeline
  uint32_t panel;
  uint32_t raised;  // buttons, fields and menus
  uint32_t hover;
  uint32_t line;
  uint32_t grid;
  uint32_t text;
  uint32_t muted;
  uint32_t accent;
  uint32_t good;
  uint32_t warning;
  uint32_t danger;
};

constexpr Theme kDarkTheme{false,    0x15171c, 0x1c1f26, 0x272b34, 0x343a46, 0x2d323c, 0x20232b,
                           0xdfe3ea, 0x929bab, 0x6cabf5, 0x5fc98a, 0xe8b454, 0xf0706a};
constexpr Theme kLightTheme{true,     0xffffff, 0xf3f4f7, 0xe5e8ed, 0xd5dae3, 0xd8dce3, 0xeef0f4,
                            0x1f242d, 0x5f6878, 0x2069c9, 0x1a8446, 0xa96a00, 0xcc3530};

struct Fonts {
  ImFont* regular = nullptr;
  ImFont* strong = nullptr;
  ImFont* small = nullptr;
  ImFont* code = nullptr;
  ImFont* title = nullptr;
};

/// How everything appears.
struct Look {
  Theme theme = kDarkTheme;
  Fonts fonts;
  float scale = 1;

  /// A length at the monitor's scale, in whole pixels.
  [[nodiscard]] float operator()(float length) const { return std::round(length * scale); }
};

/// Sets Dear ImGui's own colours and sizes.
void apply_style(const Look& look);

constexpr ImU32 ink(uint32_t color, float alpha = 1) {
  return IM_COL32(color >> 16U & 0xffU, color >> 8U & 0xffU, color & 0xffU, static_cast<unsigned>(alpha * 255));
}

inline ImVec2 operator+(ImVec2 left, ImVec2 right) {
  return {left.x + right.x, left.y + right.y};
}

/// A rectangle of the window, in pixels.
struct Area {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;

  [[nodiscard]] ImVec2 first() const { return {left, top}; }
  [[nodiscard]] ImVec2 last() const { return {right, bottom}; }
  [[nodiscard]] float width() const { return right - left; }
  [[nodiscard]] float height() const { return bottom - top; }
  [[nodiscard]] ImVec2 size() const { return {width(), height()}; }
  [[nodiscard]] bool contains(ImVec2 place) const {
    return place.x >= left && place.x < right && place.y >= top && place.y < bottom;
  }
};

/// A place in the window, from an edge and the timeline's whole pixels.
inline float at(float origin, int offset) {
  return origin + static_cast<float>(offset);
}

}  // namespace kymo
