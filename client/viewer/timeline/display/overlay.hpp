// Where the annotations, and the sudden ends of processes, are in the plot.
#pragma once

#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// A marker, bookmark, pin or process ending that is in view. `index` is its index among those of its kind.
struct Flag {
  size_t index = 0;
  int x = 0;
  int top = 0;  // of a pin's chart
  int height = 0;
  uint32_t color = 0;
  std::string text;
  int room = INT32_MAX;                                // up to the next flag on its line
  std::vector<std::pair<uint32_t, std::string>> more;  // of a pin on a shared chart: the other colours and values
};

struct Overlay {
  std::vector<Flag> markers;
  std::vector<Flag> bookmarks;
  std::vector<Flag> pins;
  // Where processes died or broke off. A line runs through each of their threads; `index` is the stream's index.
  std::vector<Flag> endings;
  std::vector<Flag> ending_lines;

  // Between the markers, clipped to the plot.
  int range_left = 0;
  int range_right = 0;
  std::string distance;  // empty unless both are set
};

Overlay make_overlay(const ViewContext& view_context, const Annotations& annotations);

/// The nearest flag within `reach` of `x`, or null.
const Flag* flag_near(const std::vector<Flag>& flags, double x, double reach);

}  // namespace kymo::viewer
