// The surfaces that a timeline is printed on, one for each file format.
#pragma once

#include <functional>

#include "client/viewer/paint/surface.hpp"
#include "client/viewer/paint/typesetter.hpp"
#include "client/viewer/print/strip_rectangles.hpp"

namespace kymo::viewer {

/// What the surfaces of all formats share.
class Page : public Surface {
 public:
  Page(const Style& style, int width, int height, bool is_raster)
      : width_(width), height_(height), typesetter_(style.scale, is_raster), style_(style) {}

  /// Adds a page. `paint` may be called several times, for a part each.
  using Paint = std::function<void()>;
  virtual void add(const Paint& paint) = 0;
  /// The file's bytes. Of PNG and SVG, a file has one page, and the next page starts another.
  virtual Result<std::string> finish() = 0;

  [[nodiscard]] const Style& style() const final { return style_; }
  float width_of(std::string_view text, Font font) final;
  using Surface::text;
  float text(const Area& area, std::string_view text, uint32_t color, Font font, Side side) final;
  void strips(const DisplayList& list, const Area& plot, std::optional<NameId> highlight) final;

 protected:
  /// Whether any pixel row from `top` to `bottom` is in the part that is being painted.
  [[nodiscard]] virtual bool shows(float /*top*/, float /*bottom*/) const { return true; }
  /// Draws one line of text. `start` is the left end of its baseline.
  virtual void write(std::string_view text, PixelPoint start, uint32_t color, Font font) = 0;
  /// Fills rectangles that all have the same colour.
  virtual void fill_rectangles(std::span<const FilledRect> all, PixelPoint origin) = 0;

  int width_;
  int height_;
  Typesetter typesetter_;

 private:
  Style style_;
};

std::unique_ptr<Page> make_png_page(const Style& style, int width, int height);
std::unique_ptr<Page> make_pdf_page(const Style& style, int width, int height);
std::unique_ptr<Page> make_svg_page(const Style& style, int width, int height);

}  // namespace kymo::viewer
