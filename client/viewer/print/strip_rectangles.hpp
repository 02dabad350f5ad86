// Turns a display list's strips into rectangles, for Cairo or for SVG text. So printing needs no OpenGL driver, a
// picture can be larger than a framebuffer, and the shaders have a second implementation to be tested against.
#pragma once

#include "client/viewer/paint/style.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// A rectangle of one colour, in the plot's pixels.
struct FilledRect {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  Rgba color = 0;
};

/// A strip as rectangles that do not overlap: at most two per column, whatever the number of events. It draws what
/// shaders/strip.frag draws, except that stripes are vertical, corners are square and shades are quantized.
std::vector<FilledRect> rectangles_of(const DisplayList& list, size_t strip, const Style& style,
                                      std::optional<NameId> highlight);

}  // namespace kymo::viewer
