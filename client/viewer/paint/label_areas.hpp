// Keeps arrows and lines off the timeline's labels: a label makes way for an arrow's ends, and a line has a gap where
// it would cross a label.
#pragma once

#include <vector>

#include "client/viewer/paint/style.hpp"

namespace kymo::viewer {

class LabelAreas {
 public:
  void add_obstacle(const Area& area) { obstacles_.push_back(area); }
  /// Moves `label` to the right until no obstacle is in its way, and notes where it is. It is cut off at `right`.
  Area place(Area label, float right);

  /// The parts of a line that cross no label.
  [[nodiscard]] std::vector<std::pair<PixelPoint, PixelPoint>> clear_parts(PixelPoint from, PixelPoint to) const;

 private:
  std::vector<Area> obstacles_;
  std::vector<Area> labels_;
};

}  // namespace kymo::viewer
