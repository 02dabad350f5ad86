// Colours, fonts and geometry, shared by the window and by printing. Colours are 0xRRGGBB.
#pragma once

#include <cmath>
#include <cstdint>

#include "client/namespaces.hpp"

namespace kymo::viewer {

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

enum class Font : uint8_t { regular, strong, small, code, title };

struct Face {
  const char* families;
  bool is_bold;
  float height;  // of a line, before the monitor's scale
};
constexpr Face kFaces[] = {{"Inter,sans-serif", false, 16},
                           {"Inter,sans-serif", true, 16},
                           {"Inter,sans-serif", false, 14.5F},
                           {"JetBrains Mono,monospace", false, 15},
                           {"Inter,sans-serif", true, 36}};

constexpr const Face& face_of(Font font) {
  return kFaces[static_cast<int>(font)];
}

struct Style {
  Theme theme = kDarkTheme;
  float scale = 1;

  /// A length at the monitor's scale, in whole pixels.
  [[nodiscard]] float operator()(float length) const { return std::round(length * scale); }
};

/// 0xAABBGGRR, which is also how Dear ImGui has it.
using Rgba = uint32_t;

constexpr Rgba ink(uint32_t color, float alpha = 1) {
  return static_cast<uint32_t>(alpha * 255) << 24U | (color & 0xffU) << 16U | (color & 0xff00U) |
         (color >> 16U & 0xffU);
}

struct PixelPoint {
  float x = 0;
  float y = 0;
};

/// A rectangle, in pixels.
struct Area {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;

  [[nodiscard]] float width() const { return right - left; }
  [[nodiscard]] float height() const { return bottom - top; }
  [[nodiscard]] bool contains(const auto& point) const {
    return point.x >= left && point.x < right && point.y >= top && point.y < bottom;
  }
};

enum class Side { left, right, middle };

/// Where something of that width starts, on that side of the area.
inline float start_in(const Area& area, float width, Side side) {
  return std::floor(area.left +
                    (side == Side::left ? 0 : (area.width() - width) / (side == Side::middle ? 2.0F : 1.0F)));
}

/// A surface coordinate, from an edge and one of the timeline's integer pixel offsets.
inline float at(float origin, int offset) {
  return origin + static_cast<float>(offset);
}

}  // namespace kymo::viewer
