// Shapes, measures and shortens text with Pango.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/viewer/paint/style.hpp"

namespace kymo::viewer {

/// Sets text in any script, with shaping, direction and fallback fonts, through Pango. Texts must be valid UTF-8. Each
/// thread needs its own.
class Typesetter {
 public:
  /// Text for a screen is fitted to the pixels, and text for a vector file is not.
  Typesetter(float scale, bool fits_pixels);
  ~Typesetter();

  /// The em, in pixels.
  [[nodiscard]] float size_of(Font font) const;
  /// Of a line that is centred in the area.
  [[nodiscard]] float baseline_in(const Area& area, Font font) const;

  float width_of(std::string_view text, Font font);
  /// The text, or as much of it as fits with an ellipsis after it, or nothing.
  std::string shorten(std::string_view text, Font font, float width);

  /// Draws a line with the present source of a `cairo_t`. `start` is the left end of its baseline.
  void draw(void* cairo, std::string_view text, Font font, PixelPoint start);

  struct Bitmap {
    int width = 0;
    int height = 0;
    float baseline = 0;  // of the first line
    std::vector<Rgba> pixels;
  };
  /// Lines are broken at `wrap`, unless that is 0.
  Bitmap rasterize(std::string_view text, Font font, uint32_t color, float wrap);

 private:
  struct State;

  void set(std::string_view text, Font font, float wrap = 0);

  float scale_;
  std::unique_ptr<State> state_;
};

}  // namespace kymo::viewer
