// Images in memory, and their comparison with a tolerance.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kymo::test {

/// Pixels as 0xRRGGBB, row after row.
struct Pixels {
  int width = 0;
  std::vector<uint32_t> colors;

  static Pixels from_png(const std::string& bytes);

  [[nodiscard]] int height() const { return static_cast<int>(colors.size()) / width; }
  [[nodiscard]] uint32_t at(int x, int y) const { return colors.at(static_cast<size_t>(y) * width + x); }
  [[nodiscard]] double count(uint32_t color) const;
};

/// The share of the pixels that differ by more than `tolerance` in a channel, after a horizontal box blur that is
/// `blur` pixels wide. Returns 1 if the sizes differ.
double difference(const Pixels& one, const Pixels& other, int tolerance, int blur = 1);

}  // namespace kymo::test
