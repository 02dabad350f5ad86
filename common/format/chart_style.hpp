// How a counter's chart is drawn. A site with the counter's name says so with one of kChartStyleTexts as its function.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace kymo {

struct ChartStyle {
  bool has_steps = true;  // otherwise, a straight line joins each value to the next
  bool is_filled = true;  // below the line

  bool operator==(const ChartStyle&) const = default;
};

/// <kymo/compat/detail/events.h> has the same texts.
constexpr std::array<std::string_view, 4> kChartStyleTexts{"[sloped]", "[steps]", "[sloped, filled]",
                                                           "[steps, filled]"};

constexpr std::string_view chart_style_text(ChartStyle style) {
  return kChartStyleTexts[(style.has_steps ? 1U : 0U) | (style.is_filled ? 2U : 0U)];
}

/// None for any other function.
constexpr std::optional<ChartStyle> parse_chart_style(std::string_view function) {
  for (size_t index = 0; index < kChartStyleTexts.size(); ++index) {
    if (function == kChartStyleTexts[index]) return ChartStyle{(index & 1U) != 0, (index & 2U) != 0};
  }
  return std::nullopt;
}

}  // namespace kymo
