#include "client/viewer/paint/typesetter.hpp"

#include <pango/pangocairo.h>

#include <algorithm>

namespace kymo::viewer {
namespace {

// A face's height is that of a line. These are Inter's proportions; JetBrains Mono's are near enough.
constexpr float kEmOfLine = 0.826F;
constexpr float kAscentOfLine = 0.8F;

float pixels_of(int units) {
  return static_cast<float>(units) / PANGO_SCALE;
}

/// Cairo's colours are multiplied by their alpha.
Rgba straight(uint32_t argb) {
  const uint32_t alpha = argb >> 24U;
  const auto channel = [&](unsigned shift) { return std::min((argb >> shift & 0xffU) * 255 / alpha, 255U); };
  return alpha == 0 ? 0 : alpha << 24U | channel(0) << 16U | channel(8) << 8U | channel(16);
}

}  // namespace

struct Typesetter::State {
  PangoFontMap* fonts = pango_cairo_font_map_new();
  PangoContext* context = pango_font_map_create_context(fonts);
  PangoLayout* layout = pango_layout_new(context);
  std::vector<PangoFontDescription*> faces;
};

Typesetter::Typesetter(float scale, bool fits_pixels) : scale_(scale), state_(std::make_unique<State>()) {
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style(options, fits_pixels ? CAIRO_HINT_STYLE_SLIGHT : CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_hint_metrics(options, fits_pixels ? CAIRO_HINT_METRICS_ON : CAIRO_HINT_METRICS_OFF);
  pango_cairo_context_set_font_options(state_->context, options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(state_->context, fits_pixels ? TRUE : FALSE);
  pango_layout_set_wrap(state_->layout, PANGO_WRAP_WORD_CHAR);
  // A name that starts with Arabic or Hebrew keeps its place at the left, and only its own runs are reversed.
  pango_layout_set_auto_dir(state_->layout, FALSE);

  for (const Face& face : kFaces) {
    PangoFontDescription* description = pango_font_description_new();
    pango_font_description_set_family(description, face.families);
    pango_font_description_set_weight(description, face.is_bold ? PANGO_WEIGHT_SEMIBOLD : PANGO_WEIGHT_NORMAL);
    pango_font_description_set_absolute_size(description,
                                             size_of(static_cast<Font>(state_->faces.size())) * PANGO_SCALE);
    state_->faces.push_back(description);
  }
}

Typesetter::~Typesetter() {
  for (PangoFontDescription* face : state_->faces) pango_font_description_free(face);
  g_object_unref(state_->layout);
  g_object_unref(state_->context);
  g_object_unref(state_->fonts);
}

float Typesetter::size_of(Font font) const {
  return std::round(face_of(font).height * scale_) * kEmOfLine;
}

float Typesetter::baseline_in(const Area& area, Font font) const {
  const float height = std::round(face_of(font).height * scale_);
  return std::floor(area.top + (area.height() - height) / 2) + std::round(height * kAscentOfLine);
}

void Typesetter::set(std::string_view text, Font font, float wrap) {
  pango_layout_set_font_description(state_->layout, state_->faces[static_cast<size_t>(font)]);
  pango_layout_set_width(state_->layout, wrap > 0 ? static_cast<int>(wrap * PANGO_SCALE) : -1);
  pango_layout_set_text(state_->layout, text.empty() ? "" : text.data(), static_cast<int>(text.size()));
}

float Typesetter::width_of(std::string_view text, Font font) {
  set(text, font);
  int width = 0;
  pango_layout_get_size(state_->layout, &width, nullptr);
  return pixels_of(width);
}

std::string Typesetter::shorten(std::string_view text, Font font, float width) {
  const float whole = width_of(text, font);
  if (whole <= width) return std::string(text);

  // A cut may come only where a cursor could, so that no letter loses its marks.
  std::vector<size_t> cuts;
  int count = 0;
  const PangoLogAttr* attributes = pango_layout_get_log_attrs_readonly(state_->layout, &count);
  int letter = 0;
  for (size_t offset = 0; offset < text.size() && letter < count; ++offset) {
    if ((static_cast<uint8_t>(text[offset]) & 0xc0U) == 0x80U) continue;
    if (attributes[letter++].is_cursor_position != 0 && offset >= 2) cuts.push_back(offset);
  }
  const auto likely = static_cast<size_t>(static_cast<float>(cuts.size() + 2) * std::max(width, 0.0F) / whole);
  for (size_t kept = std::min(likely, cuts.size()); kept != 0; --kept) {
    std::string shortened = std::string(text.substr(0, cuts[kept - 1])) + "…";
    if (width_of(shortened, font) <= width) return shortened;
  }
  return {};
}

void Typesetter::draw(void* cairo, std::string_view text, Font font, PixelPoint start) {
  set(text, font);
  cairo_move_to(static_cast<cairo_t*>(cairo), start.x, start.y - pixels_of(pango_layout_get_baseline(state_->layout)));
  pango_cairo_show_layout(static_cast<cairo_t*>(cairo), state_->layout);
  cairo_new_path(static_cast<cairo_t*>(cairo));
}

Typesetter::Bitmap Typesetter::rasterize(std::string_view text, Font font, uint32_t color, float wrap) {
  constexpr int kLongestSide = 4096;
  set(text, font, wrap);
  Bitmap bitmap;
  pango_layout_get_pixel_size(state_->layout, &bitmap.width, &bitmap.height);
  bitmap.width = std::clamp(bitmap.width, 1, kLongestSide);
  bitmap.height = std::clamp(bitmap.height, 1, kLongestSide);
  bitmap.baseline = std::round(pixels_of(pango_layout_get_baseline(state_->layout)));
  bitmap.pixels.resize(static_cast<size_t>(bitmap.width) * static_cast<size_t>(bitmap.height));

  cairo_surface_t* target =
      cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(bitmap.pixels.data()), CAIRO_FORMAT_ARGB32,
                                          bitmap.width, bitmap.height, 4 * bitmap.width);
  cairo_t* cairo = cairo_create(target);
  cairo_set_source_rgb(cairo, (color >> 16U & 0xffU) / 255.0, (color >> 8U & 0xffU) / 255.0, (color & 0xffU) / 255.0);
  pango_cairo_show_layout(cairo, state_->layout);
  cairo_destroy(cairo);
  cairo_surface_destroy(target);
  for (Rgba& pixel : bitmap.pixels) pixel = straight(pixel);
  return bitmap;
}

}  // namespace kymo::viewer
