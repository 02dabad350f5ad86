// The drawing interface that the window and printed pages implement.
#pragma once

#include "client/viewer/paint/style.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// What a timeline is painted on: the window, or a page.
class Surface {
 public:
  Surface() = default;
  virtual ~Surface() = default;
  Surface(const Surface&) = delete;
  Surface& operator=(const Surface&) = delete;

  [[nodiscard]] virtual const Style& style() const = 0;

  virtual void fill(const Area& area, Rgba color, float rounding) = 0;
  void fill(const Area& area, Rgba color) { fill(area, color, 0); }
  virtual void triangle(const std::array<PixelPoint, 3>& corners, Rgba color) = 0;
  virtual void line(PixelPoint from, PixelPoint to, Rgba color, float thickness) = 0;

  virtual float width_of(std::string_view text, Font font) = 0;
  /// One line, centred in the area's height, and shortened to its width. Returns the width that it took.
  virtual float text(const Area& area, std::string_view text, uint32_t color, Font font, Side side) = 0;
  float text(const Area& area, std::string_view words, uint32_t color, Font font) {
    return text(area, words, color, font, Side::left);
  }

  /// With a `highlight`, all other zones fade. The list must stay as it is until the frame or page ends.
  virtual void strips(const DisplayList& list, const Area& plot, std::optional<NameId> highlight) = 0;

  /// Keeps all painting within an area for as long as it lives.
  class Clip {
   public:
    Clip(Surface& surface, const Area& area) : surface_(surface) { surface.push_clip(area); }
    ~Clip() { surface_.pop_clip(); }
    Clip(const Clip&) = delete;
    Clip& operator=(const Clip&) = delete;

   private:
    Surface& surface_;
  };

 private:
  virtual void push_clip(const Area& area) = 0;
  virtual void pop_clip() = 0;
};

}  // namespace kymo::viewer
