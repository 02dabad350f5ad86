// The PNG and PDF pages, which are drawn with Cairo.
#include <cairo-pdf.h>
#include <png.h>

#include <numbers>

#include "client/viewer/print/page.hpp"

namespace kymo::viewer {
namespace {

class CairoPage : public Page {
 public:
  using Page::Page;
  using Surface::fill;

  void fill(const Area& area, Rgba color, float rounding) final {
    if (area.width() <= 0 || area.height() <= 0) return;
    const double radius = std::min({rounding, area.width() / 2, area.height() / 2});
    if (radius == 0) {
      cairo_rectangle(cairo_, area.left, area.top, area.width(), area.height());
    } else {
      constexpr double kQuarter = std::numbers::pi / 2;
      cairo_arc(cairo_, area.right - radius, area.bottom - radius, radius, 0, kQuarter);
      cairo_arc(cairo_, area.left + radius, area.bottom - radius, radius, kQuarter, 2 * kQuarter);
      cairo_arc(cairo_, area.left + radius, area.top + radius, radius, 2 * kQuarter, 3 * kQuarter);
      cairo_arc(cairo_, area.right - radius, area.top + radius, radius, 3 * kQuarter, 4 * kQuarter);
    }
    fill_path(color);
  }

  void triangle(const std::array<PixelPoint, 3>& corners, Rgba color) final {
    for (const PixelPoint& corner : corners) cairo_line_to(cairo_, corner.x, corner.y);
    fill_path(color);
  }

  void line(PixelPoint from, PixelPoint to, Rgba color, float thickness) final {
    const float length = std::hypot(to.x - from.x, to.y - from.y);
    if (length == 0) return;
    const PixelPoint side{(from.y - to.y) * thickness / 2 / length, (to.x - from.x) * thickness / 2 / length};
    for (const auto& [end, sign] : {std::pair{from, 1.0F}, {to, 1.0F}, {to, -1.0F}, {from, -1.0F}})
      cairo_line_to(cairo_, end.x + sign * side.x, end.y + sign * side.y);
    fill_path(color);
  }

 protected:
  /// Paints the page on the target, after `transform` has set its position.
  void paint_on(cairo_surface_t* target, const std::function<void(cairo_t*)>& transform, const Paint& paint) {
    cairo_ = cairo_create(target);
    transform(cairo_);
    fill({0, 0, static_cast<float>(width_), static_cast<float>(height_)}, ink(style().theme.background));
    paint();
    note(cairo_status(cairo_));
    cairo_destroy(cairo_);
  }

  void note(cairo_status_t status) {
    if (status != CAIRO_STATUS_SUCCESS) status_ = status;
  }

  Result<std::string> take_bytes() {
    if (status_ != CAIRO_STATUS_SUCCESS) return Error{cairo_status_to_string(status_)};
    return std::exchange(bytes_, {});
  }

  std::string bytes_;

 private:
  void set_color(Rgba color) {
    const auto channel = [&](unsigned shift) { return (color >> shift & 0xffU) / 255.0; };
    cairo_set_source_rgba(cairo_, channel(0), channel(8), channel(16), channel(24));
  }

  void fill_path(Rgba color) {
    set_color(color);
    cairo_fill(cairo_);
  }

  void write(std::string_view text, PixelPoint start, uint32_t color, Font font) final {
    set_color(ink(color));
    typesetter_.draw(cairo_, text, font, start);
  }

  void fill_rectangles(std::span<const FilledRect> all, PixelPoint origin) final {
    for (const FilledRect& rectangle : all)
      cairo_rectangle(cairo_, at(origin.x, rectangle.left), at(origin.y, rectangle.top), rectangle.width,
                      rectangle.height);
    fill_path(all[0].color);
  }

  void push_clip(const Area& area) final {
    cairo_save(cairo_);
    cairo_rectangle(cairo_, area.left, area.top, area.width(), area.height());
    cairo_clip(cairo_);
  }

  void pop_clip() final { cairo_restore(cairo_); }

  cairo_t* cairo_ = nullptr;
  cairo_status_t status_ = CAIRO_STATUS_SUCCESS;
};

/// Painted in bands, so that a huge picture needs little memory.
class PngPage final : public CairoPage {
 public:
  using CairoPage::CairoPage;

  void add(const Paint& paint) override {
    constexpr int kBandPixels = 1 << 24;
    band_height_ = std::min(height_, kBandPixels / width_);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &bytes_, append, [](png_structp) {});
    png_set_IHDR(png, info, static_cast<png_uint_32>(width_), static_cast<png_uint_32>(height_), 8, PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_write_info(png, info);

    const auto width = static_cast<size_t>(width_);
    std::vector<uint32_t> band(width * static_cast<size_t>(band_height_));
    std::vector<uint8_t> row(3 * width);
    for (band_top_ = 0; band_top_ < height_; band_top_ += band_height_) {
      cairo_surface_t* target = cairo_image_surface_create_for_data(
          reinterpret_cast<unsigned char*>(band.data()), CAIRO_FORMAT_RGB24, width_, band_height_, 4 * width_);
      paint_on(
          target, [&](cairo_t* cairo) { cairo_translate(cairo, 0, -band_top_); }, paint);
      cairo_surface_destroy(target);
      for (size_t y = 0; static_cast<int>(y) < std::min(band_height_, height_ - band_top_); ++y) {
        for (size_t index = 0; index < row.size(); ++index)
          row[index] = static_cast<uint8_t>(band[y * width + index / 3] >> (16 - 8 * (index % 3)));
        png_write_row(png, row.data());
      }
    }
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
  }

  Result<std::string> finish() override { return take_bytes(); }

 private:
  static void append(png_structp png, png_bytep data, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(data), size);
  }

  [[nodiscard]] bool shows(float top, float bottom) const override {
    return bottom > static_cast<float>(band_top_) && top < static_cast<float>(band_top_ + band_height_);
  }

  int band_top_ = 0;
  int band_height_ = 0;
};

class PdfPage final : public CairoPage {
 public:
  PdfPage(const Style& style, int width, int height)
      : CairoPage(style, width, height, false),
        points_(std::min(kPointsPerPixel / style.scale, kLongestSide / std::max(width, height))),
        target_(cairo_pdf_surface_create_for_stream(append, &bytes_, width * points_, height * points_)) {
    cairo_pdf_surface_set_metadata(target_, CAIRO_PDF_METADATA_CREATOR, "Kymo");
  }
  ~PdfPage() override { cairo_surface_destroy(target_); }

  void add(const Paint& paint) override {
    paint_on(
        target_, [&](cairo_t* cairo) { cairo_scale(cairo, points_, points_); }, paint);
    cairo_surface_show_page(target_);
  }

  Result<std::string> finish() override {
    cairo_surface_finish(target_);
    note(cairo_surface_status(target_));
    return take_bytes();
  }

 private:
  static constexpr double kPointsPerPixel = 72.0 / 96;
  static constexpr double kLongestSide = 14'400;  // in points: the most that PDF readers must accept

  static cairo_status_t append(void* bytes, const unsigned char* data, unsigned size) {
    static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), size);
    return CAIRO_STATUS_SUCCESS;
  }

  double points_;
  cairo_surface_t* target_;
};

}  // namespace

std::unique_ptr<Page> make_png_page(const Style& style, int width, int height) {
  return std::make_unique<PngPage>(style, width, height, true);
}

std::unique_ptr<Page> make_pdf_page(const Style& style, int width, int height) {
  return std::make_unique<PdfPage>(style, width, height);
}

}  // namespace kymo::viewer
