// Paints the arrows for flows, lock releases and wake-ups, and the boxes of a critical path.
#pragma once

#include "client/viewer/paint/surface.hpp"
#include "client/viewer/timeline/display/arrows.hpp"

namespace kymo::viewer {

void paint_arrows(Surface& out, const Arrows& arrows, const Area& plot);

}  // namespace kymo::viewer
