// Draws the benchmark's bar charts as SVG.
#include "tests/bench/chart.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kymo::bench {
namespace {

constexpr size_t kMargin = 20;
constexpr size_t kPanelWidth = 420;
constexpr size_t kPanelHeight = 104;
constexpr size_t kNamesWidth = 106;
constexpr size_t kRow = 22;
constexpr double kLongestBar = 236;

std::string text_at(double x, size_t y, const char* style, const std::string& text) {
  std::string escaped;
  for (const char letter : text) escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : std::string(1, letter);
  return fmt::format("<text x='{:.0f}' y='{}' {}>{}</text>\n", x, y, style, escaped);
}

std::string draw(const Chart::Panel& panel, size_t left, size_t top) {
  double most = 1e-9;
  for (const Chart::Bar& bar : panel.bars) most = std::max(most, bar.value);
  std::string text = text_at(static_cast<double>(left), top + 12, "font-weight='600'", panel.title);
  for (const Chart::Bar& bar : panel.bars) {
    top += kRow;
    const double length = std::max(kLongestBar * bar.value / most, 1.0);
    const int decimals = bar.value >= 100 ? 0 : bar.value >= 10 ? 1 : 2;
    text += text_at(static_cast<double>(left), top + 12, "fill='#59636e'", bar.name);
    text += fmt::format("<rect x='{}' y='{}' width='{:.1f}' height='15' fill='{}'/>\n", left + kNamesWidth, top, length,
                        bar.name.starts_with("Kymo") ? "#2f6fde" : "#aab2bd");
    text += text_at(static_cast<double>(left + kNamesWidth) + length + 6, top + 12, "",
                    fmt::format("{:.{}f}", bar.value, decimals));
  }
  return text;
}

}  // namespace

std::string Chart::svg() const {
  const size_t height = 2 * kMargin + (panels_.size() + 1) / 2 * kPanelHeight;
  std::string text = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='Inter, sans-serif' font-size='13' "
      "fill='#1f2328'>\n<rect width='100%' height='100%' rx='6' fill='#fff'/>\n",
      kMargin + 2 * kPanelWidth, height);
  for (size_t index = 0; index < panels_.size(); ++index)
    text += draw(panels_[index], kMargin + index % 2 * kPanelWidth, kMargin + index / 2 * kPanelHeight);
  return text + text_at(kMargin, height - 14, "fill='#59636e'", "Medians. Shorter is better.") + "</svg>\n";
}

}  // namespace kymo::bench
