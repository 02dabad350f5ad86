#include "client/viewer/timeline/display/palette.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "client/analysis/waits/idle_threads.hpp"
#include "client/capture/model/sample_frames.hpp"

namespace kymo::viewer {
namespace {

uint32_t encode_srgb(double linear) {
  const double value = linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<uint32_t>(std::lround(255 * std::clamp(value, 0.0, 1.0)));
}

/// Oklch is a space in which equal lightness looks equal.
uint32_t from_oklch(double lightness, double chroma, double hue) {
  const double a = chroma * std::cos(hue);
  const double b = chroma * std::sin(hue);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s) << 16U |
         encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s) << 8U |
         encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

/// None for the program's own code. The kernel's colours are darker than all of the palette's.
std::optional<uint32_t> color_of_frame(FrameKind kind, const Name& name) {
  constexpr std::array<uint32_t, 6> kKernelColors{0x8f5f3c, 0x7d5544, 0x96683a, 0x86573a, 0x7f6140, 0x935c48};
  switch (kind) {
    case FrameKind::kernel: return kKernelColors[name.hash % kKernelColors.size()];
    case FrameKind::unsampled: return 0xb4b9c2;
    case FrameKind::runnable: return 0xb8ab97;
    case FrameKind::blocked: return 0x8792a3;
    default: return std::nullopt;
  }
}

}  // namespace

const std::array<uint32_t, kPaletteSize>& palette() {
  static const auto colors = [] {
    std::array<uint32_t, kPaletteSize> made{};
    for (uint32_t index = 0; index < kPaletteSize; ++index) {
      const double hue = 2 * std::numbers::pi * index / kPaletteSize;
      made[index] = index % 2 == 0 ? from_oklch(0.70, 0.100, hue) : from_oklch(0.78, 0.085, hue);
    }
    return made;
  }();
  return colors;
}

std::optional<uint32_t> own_color_of(const Dictionary& dictionary, LabelId label) {
  const Label& parts = dictionary.label(label);
  if (parts.color != 0) return parts.color & 0xffffffU;
  return color_of_frame(kind_of_frame(dictionary, dictionary.site(parts.site)), dictionary.name(parts.name));
}

uint32_t color_of(const Dictionary& dictionary, LabelId label) {
  return own_color_of(dictionary, label).value_or(color_of(dictionary.name(dictionary.label(label).name)));
}

uint32_t color_of_name(Dictionary& dictionary, NameId name) {
  if (const uint32_t given = dictionary.site_color(name); given != 0) return given & 0xffffffU;
  const FrameKind kind =
      dictionary.text(name) == kIdleThreadsName ? FrameKind::blocked : kind_of_name(dictionary, name);
  return color_of_frame(kind, dictionary.name(name)).value_or(color_of(dictionary.name(name)));
}

uint32_t color_of(const Dictionary& dictionary, const Series& series) {
  if (series.signal == Signal::plot) return color_of(dictionary.name(series.family));
  if (const uint32_t given = series.kind == SeriesKind::counter ? dictionary.site_color(series.name) : 0; given != 0)
    return given & 0xffffffU;
  return series.core != kNoCore ? color_of_core(series.core) : color_of(dictionary.name(series.name));
}

uint32_t color_of_core(uint32_t core) {
  static const auto colors = [] {
    // Blue, turquoise, amber and purple. Each further one is the candidate that is farthest from all before it.
    std::vector<uint32_t> chosen{0x5b9df9, 0x35d0c5, 0xf5b335, 0xb583f5};
    const auto distance = [](uint32_t one, uint32_t other) {
      int sum = 0;
      for (const auto& [shift, weight] : {std::pair{16U, 3}, {8U, 4}, {0U, 2}}) {
        const int difference = static_cast<int>(one >> shift & 0xffU) - static_cast<int>(other >> shift & 0xffU);
        sum += weight * difference * difference;
      }
      return sum;
    };
    std::vector<std::pair<int, uint32_t>> candidates;
    for (int step = 0; step < 72 * 6 * 3; ++step) {
      const uint32_t color = from_oklch(0.66 + 0.045 * (step % 6), 0.07 + 0.04 * (step / 6 % 3),
                                        std::numbers::pi * (step - step % 18) / (36 * 18));
      candidates.emplace_back(distance(color, kNoCoreColor), color);
    }
    for (size_t index = 0; chosen.size() < 256; ++index) {
      for (auto& [least, color] : candidates) least = std::min(least, distance(color, chosen[index]));
      if (index + 1 == chosen.size()) chosen.push_back(std::max_element(candidates.begin(), candidates.end())->second);
    }
    return chosen;
  }();
  return colors[core % colors.size()];
}

uint32_t mix(uint32_t from, uint32_t to, float share) {
  uint32_t color = 0;
  for (const unsigned shift : {0U, 8U, 16U}) {
    const auto channel = [&](uint32_t whole) { return static_cast<float>(whole >> shift & 0xffU); };
    color |= static_cast<uint32_t>(std::lround(std::lerp(channel(from), channel(to), share))) << shift;
  }
  return color;
}

bool is_dark(uint32_t color) {
  return 299 * (color >> 16U & 0xffU) + 587 * (color >> 8U & 0xffU) + 114 * (color & 0xffU) < 130'000;
}

}  // namespace kymo::viewer
