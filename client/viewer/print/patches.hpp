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

/// A strip as rectangles that do not overlap: at most two a column, whatever the number of events. It is the twin of
/// shaders/strip.frag, except that stripes are upright, corners square and shades in a few steps.
std::vector<FilledRect> patches_of(const DisplayList& list, size_t strip, const Style& style,
                                   std::optional<NameId> highlight);

}  // namespace kymo::viewer
