// The frames that kymo-quarters draws: four coloured quarters, which tell the frame's number and its orientation.
#pragma once

#include <array>
#include <cstdint>

namespace kymo::test {

constexpr int kQuarterFrames = 12;
/// From this frame on, the window has its second size.
constexpr int kFirstResizedFrame = 7;

struct WindowSize {
  int width;
  int height;
};
constexpr WindowSize kWideWindow{640, 320};
constexpr WindowSize kTallWindow{201, 402};

/// The bytes that the screen shows. `quarter` counts as one reads: 0 is at the top left, and 3 at the bottom right. The
/// middle tones would be far off after a needless conversion from or to sRGB.
constexpr std::array<uint8_t, 3> quarter_color(int frame, int quarter) {
  return {static_cast<uint8_t>(16 + 20 * frame), static_cast<uint8_t>(40 + 56 * quarter), 128};
}

}  // namespace kymo::test
