// The SVG page. Cairo can write SVG too, but it turns text into outlines, and needs some 50 bytes for a rectangle where
// this needs 6.
#include <fmt/core.h>

#include "client/formats/streams/entities.hpp"
#include "client/viewer/print/page.hpp"

namespace kymo::viewer {
namespace {

std::string paint_of(const char* property, Rgba color) {
  const std::string solid =
      fmt::format(R"({}="#{:02x}{:02x}{:02x}")", property, color & 0xffU, color >> 8U & 0xffU, color >> 16U & 0xffU);
  return color >> 24U == 0xff ? solid : fmt::format(R"({} opacity="{:.2f}")", solid, (color >> 24U) / 255.0);
}

std::string shape_of(const Area& area) {
  return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", area.left, area.top, std::max(area.width(), 0.0F),
                     std::max(area.height(), 0.0F));
}

class SvgPage final : public Page {
 public:
  using Page::Page;
  using Surface::fill;

  void add(const Paint& paint) override {
    text_ = R"(<?xml version="1.0" encoding="UTF-8"?>)"
            "\n";
    put(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" xml:space="preserve">)",
        width_, height_);
    put("<style>text{{white-space:pre}}.p{{shape-rendering:crispEdges}}");
    for (size_t font = 0; font < std::size(kFaces); ++font) {
      put(".f{}{{font-family:{};font-size:{:.2f}px;font-weight:{}}}", font, kFaces[font].families,
          typesetter_.size_of(static_cast<Font>(font)), kFaces[font].is_bold ? 600 : 400);
    }
    put("</style>");
    fill({0, 0, static_cast<float>(width_), static_cast<float>(height_)}, ink(style().theme.background));
    paint();
    put("</svg>");
  }

  Result<std::string> finish() override { return std::exchange(text_, {}); }

  void fill(const Area& area, Rgba color, float rounding) override {
    if (area.width() <= 0 || area.height() <= 0) return;
    put("<rect {}{} {}/>", shape_of(area), rounding != 0 ? fmt::format(R"( rx="{}")", rounding) : "",
        paint_of("fill", color));
  }

  void triangle(const std::array<PixelPoint, 3>& corners, Rgba color) override {
    const auto& [first, second, third] = corners;
    put(R"(<path d="M{} {} {} {} {} {}z" {}/>)", first.x, first.y, second.x, second.y, third.x, third.y,
        paint_of("fill", color));
  }

  void line(PixelPoint from, PixelPoint to, Rgba color, float thickness) override {
    put(R"(<path d="M{} {} {} {}" stroke-width="{}" {}/>)", from.x, from.y, to.x, to.y, thickness,
        paint_of("stroke", color));
  }

 private:
  template <typename... Values>
  void put(fmt::format_string<Values...> form, Values&&... values) {
    text_ += fmt::format(form, std::forward<Values>(values)...) + '\n';
  }

  void write(std::string_view text, PixelPoint start, uint32_t color, Font font) override {
    put(R"(<text x="{}" y="{}" class="f{}" {}>{}</text>)", start.x, start.y, static_cast<int>(font),
        paint_of("fill", ink(color)), escape_markup(text));
  }

  /// A rectangle is shortest as a stroke that starts from the end of the previous one. Strokes are horizontal where all
  /// rectangles have the same height, as zones do, and otherwise vertical for rectangles one pixel wide.
  void fill_rectangles(std::span<const FilledRect> all, PixelPoint origin) override {
    struct Pen {
      std::string path;
      int x = 0;
      int y = 0;
      void move(int to_x, int to_y, int end_x, int end_y) {
        path += fmt::format("m{} {}", to_x - std::exchange(x, end_x), to_y - std::exchange(y, end_y));
      }
    };
    const bool are_level = std::all_of(all.begin(), all.end(),
                                       [&](const FilledRect& rectangle) { return rectangle.height == all[0].height; });
    Pen strokes;
    Pen boxes;
    for (const FilledRect& rectangle : all) {
      if (are_level) {
        strokes.move(rectangle.left, rectangle.top, rectangle.left + rectangle.width, rectangle.top);
        strokes.path += fmt::format("h{}", rectangle.width);
      } else if (rectangle.width == 1) {
        strokes.move(rectangle.left, rectangle.top, rectangle.left, rectangle.top + rectangle.height);
        strokes.path += fmt::format("v{}", rectangle.height);
      } else {
        boxes.move(rectangle.left, rectangle.top, rectangle.left, rectangle.top);
        boxes.path += fmt::format("h{0}v{1}h-{0}z", rectangle.width, rectangle.height);
      }
    }
    const auto thickness = static_cast<float>(are_level ? all[0].height : 1);
    if (!strokes.path.empty()) {
      put(R"(<path class="p" fill="none" {} stroke-width="{}" d="M{} {}{}"/>)", paint_of("stroke", all[0].color),
          thickness, origin.x + (are_level ? 0 : 0.5F), origin.y + (are_level ? thickness / 2 : 0), strokes.path);
    }
    if (!boxes.path.empty())
      put(R"(<path class="p" {} d="M{} {}{}"/>)", paint_of("fill", all[0].color), origin.x, origin.y, boxes.path);
  }

  void push_clip(const Area& area) override {
    put(R"svg(<clipPath id="c{0}"><rect {1}/></clipPath><g clip-path="url(#c{0})">)svg", clips_++, shape_of(area));
  }

  void pop_clip() override { put("</g>"); }

  std::string text_;
  int clips_ = 0;
};

}  // namespace

std::unique_ptr<Page> make_svg_page(const Style& style, int width, int height) {
  return std::make_unique<SvgPage>(style, width, height, false);
}

}  // namespace kymo::viewer
