#pragma once

#include "client/paint/surface.hpp"
#include "client/timeline/arrows.hpp"

namespace kymo {

void paint_arrows(Surface& out, const Arrows& arrows, const Area& plot);

}  // namespace kymo
