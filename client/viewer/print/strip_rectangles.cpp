#include "client/viewer/print/strip_rectangles.hpp"

#include <bit>

#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

/// A part of one column, from the strip's top.
struct Piece {
  int top = 0;
  int bottom = 0;
  Rgba color = 0;
  bool operator==(const Piece&) const = default;
};
using PiecePair = std::array<Piece, 2>;

float in_steps(float share, float steps) {
  return std::round(share * steps) / steps;
}

bool has(const Texel& texel, uint32_t flags) {
  return (texel.second & flags) != 0;
}

class ColumnPainter {
 public:
  ColumnPainter(const DisplayList& list, size_t strip, const Style& style, std::optional<NameId> highlight)
      : strip_(list.strips[strip]),
        texels_(
            std::span(list.texels).subspan(strip * static_cast<size_t>(list.width), static_cast<size_t>(list.width))),
        theme_(style.theme),
        unit_(style.scale),
        height_(static_cast<float>(strip_.height)),
        highlight_(highlight),
        shows_matches_(list.shows_matches),
        shows_cores_(list.shows_cores) {}

  [[nodiscard]] PiecePair paint(int x) const {
    switch (strip_.kind) {
      case StripKind::zones: return zones(x);
      case StripKind::chart: return chart(at(x));
      case StripKind::bars: return bars(at(x));
      case StripKind::frames: return frames(x);
      case StripKind::ticks: return ticks(x);
      case StripKind::heat: return heat(at(x));
      case StripKind::states: return states(at(x));
      case StripKind::notes: return notes(x);
    }
    return {};
  }

 private:
  [[nodiscard]] const Texel& at(int x) const { return texels_[std::clamp(x, 0, static_cast<int>(texels_.size()) - 1)]; }
  [[nodiscard]] bool is_on_stripe(int x) const {
    return std::fmod(static_cast<float>(x) + 0.5F, 7 * unit_) < 3.15F * unit_;
  }

  /// Between two heights above the strip's bottom.
  [[nodiscard]] Piece rising(float from, float to, Rgba color) const {
    const auto row = [&](float rise) {
      return std::clamp(static_cast<int>(std::lround(height_ - rise)), 0, strip_.height);
    };
    return {row(to), row(from), color};
  }

  [[nodiscard]] PiecePair zones(int x) const {
    const Texel& texel = at(x);
    const Texel& next = at(x + 1);
    if (!has(texel, Texel::kFilled)) return {};
    uint32_t color =
        has(texel, Texel::kOwnColor) ? texel.first & 0xffffffU : palette()[(texel.first & 0xffU) % kPaletteSize];
    const bool begins = has(texel, Texel::kBegins);
    const bool ends = has(texel, Texel::kEnds);
    // Quantize the program's own colours on very narrow zones: they could all differ, and each colour costs a vector
    // file a path.
    if (!shows_cores_ && has(texel, Texel::kOwnColor) && has(texel, Texel::kBegins | Texel::kEnds) &&
        has(next, Texel::kBegins | Texel::kEnds))
      color = (color & 0xe0e0e0U) | 0x101010U;
    float alpha = std::lerp(0.4F, 1.0F, in_steps(static_cast<float>(texel.first >> 24U) / 255, 5));
    if (has(texel, Texel::kMatch)) {
      color = kMatchColor;
      alpha = 1;
    }
    const bool is_border = begins && ends && has(next, Texel::kFilled) && !has(next, Texel::kBegins | Texel::kEnds);
    const bool is_lone_match = has(texel, Texel::kMatch) && !has(next, Texel::kMatch);
    if ((is_border || (ends && !begins && has(next, Texel::kBegins))) && !is_lone_match) alpha *= 0.3F;
    if (has(texel, Texel::kAlert) && is_on_stripe(x)) alpha *= 0.4F;
    const bool is_highlighted = has(texel, Texel::kMatch) || highlight_ == (texel.second & Texel::kNameBits);
    const bool fades = (highlight_ || shows_matches_) && !is_highlighted;
    return {rising(0, height_, fades ? ink(mix(color, theme_.muted, 0.7F), alpha * 0.55F) : ink(color, alpha))};
  }

  [[nodiscard]] PiecePair chart(const Texel& texel) const {
    const float thickness = std::round(1.5F * unit_);
    const float low = std::round(std::bit_cast<float>(texel.first) * (height_ - thickness));
    const float high = std::round(std::bit_cast<float>(texel.second) * (height_ - thickness)) + thickness;
    if (std::bit_cast<float>(texel.second) < 0) return {};
    const uint32_t color = mix(strip_.color, theme_.muted, 0.1F);
    if (const uint32_t opacity = strip_.color >> 24U; opacity != 0)
      return {rising(low, high, ink(color, static_cast<float>(opacity) / 255))};
    return {rising(low, high, ink(color)), rising(0, low, ink(color, 0.15F))};
  }

  [[nodiscard]] PiecePair bars(const Texel& texel) const {
    const auto share = std::bit_cast<float>(texel.first);
    if (share < 0) return {};
    return {rising(height_ - std::max(share * height_, 1.0F), height_, ink(strip_.color, 0.6F))};
  }

  [[nodiscard]] PiecePair frames(int x) const {
    const Texel& texel = at(x);
    const bool is_border =
        has(texel, Texel::kBegins) && !has(at(x + 1), Texel::kBegins) && !has(at(x + 2), Texel::kBegins);
    if (!has(texel, Texel::kFilled) || is_border) return {};
    const float top = std::max(std::bit_cast<float>(texel.first) * height_, 2 * unit_);
    const bool is_slow = has(texel, Texel::kAlert);
    const uint32_t color = is_slow ? theme_.warning : theme_.accent;
    const float strength = has(texel, Texel::kGap) && is_on_stripe(x) ? 0.4F : 1;
    return {rising(top - 1.5F * unit_, top, ink(color, 0.95F * strength)),
            rising(0, top - 1.5F * unit_, ink(color, (is_slow ? 0.45F : 0.3F) * strength))};
  }

  [[nodiscard]] PiecePair ticks(int x) const {
    const Texel& texel = has(at(x), Texel::kFilled) ? at(x) : at(x - 1);
    if (!has(texel, Texel::kFilled)) return {};
    return {rising(0.1F * height_, 0.9F * height_, ink(texel.first != 0 ? texel.first : theme_.accent))};
  }

  [[nodiscard]] PiecePair heat(const Texel& texel) const {
    const auto share = std::bit_cast<float>(texel.first);
    if (has(texel, Texel::kMatch)) return {rising(0, height_, ink(kMatchColor))};
    if (!has(texel, Texel::kFilled)) return {};
    if (strip_.color != 0) return {rising(0, height_, ink(strip_.color, in_steps(std::max(share, 0.0F), 16)))};
    if (share < 0) return {rising(0, height_, ink(theme_.muted, 0.18F))};
    uint32_t color = mix(kLeastHeatColor, kMostHeatColor, in_steps(share, 16));
    if (shows_matches_) color = mix(color, theme_.muted, 0.7F);
    const float strength = shows_matches_ ? 0.55F : 1;
    const float top = std::max(share * height_, 1.0F);
    return {rising(0, top, ink(color, strength)), rising(top, height_, ink(color, 0.45F * strength))};
  }

  [[nodiscard]] PiecePair states(const Texel& texel) const {
    if (!has(texel, Texel::kFilled)) return {};
    switch (static_cast<FunctionState>(texel.first)) {
      case FunctionState::running: return {rising(0, height_, ink(theme_.danger))};
      case FunctionState::suspended: return {rising(0, 0.5F * height_, ink(theme_.danger, 0.45F))};
      default: return {rising(0, 0.8F * height_, ink(theme_.accent))};
    }
  }

  [[nodiscard]] PiecePair notes(int x) const {
    const Texel& texel = at(x);
    const uint32_t color = strip_.color != 0 ? strip_.color : theme_.danger;
    if (texel.first != 0) return {rising(height_ - static_cast<float>(texel.first), height_, ink(color))};
    if (has(texel, Texel::kOverhead)) return {rising(height_ - 5 * unit_, height_ - unit_, ink(theme_.muted))};
    if (!has(texel, Texel::kGap)) return {};
    return {rising(0, height_, ink(color, is_on_stripe(x) ? 0.35F : 0.12F))};
  }

  const Strip& strip_;
  std::span<const Texel> texels_;
  const Theme& theme_;
  float unit_;
  float height_;
  std::optional<NameId> highlight_;
  bool shows_matches_;
  bool shows_cores_;
};

}  // namespace

std::vector<FilledRect> rectangles_of(const DisplayList& list, size_t strip, const Style& style,
                                      std::optional<NameId> highlight) {
  const ColumnPainter painter(list, strip, style, highlight);
  std::vector<FilledRect> rectangles;
  PiecePair before;
  std::array<size_t, std::tuple_size_v<PiecePair>> growing{};
  for (int x = 0; x < list.width; ++x) {
    const PiecePair column = painter.paint(x);
    for (size_t slot = 0; slot < column.size(); ++slot) {
      const Piece& piece = column[slot];
      if (piece.top >= piece.bottom) continue;
      if (piece != before[slot]) {
        growing[slot] = rectangles.size();
        rectangles.push_back({x, list.strips[strip].top + piece.top, 0, piece.bottom - piece.top, piece.color});
      }
      ++rectangles[growing[slot]].width;
    }
    before = column;
  }
  return rectangles;
}

}  // namespace kymo::viewer
