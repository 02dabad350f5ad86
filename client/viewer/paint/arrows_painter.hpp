// Paints the arrows for flows, lock releases and wake-ups, and the boxes of a critical path.
#pragma once

#include "client/viewer/paint/label_areas.hpp"
#include "client/viewer/paint/surface.hpp"
#include "client/viewer/timeline/display/arrows.hpp"

namespace kymo::viewer {

/// Makes labels keep clear of the arrows' ends. It must come before the labels are painted.
void reserve_arrow_ends(const Style& style, const Arrows& arrows, const Area& plot, LabelAreas& labels);
void paint_arrows(Surface& out, const Arrows& arrows, const Area& plot, const LabelAreas& labels);
void paint_switches(Surface& out, std::span<const SwitchLine> lines, const Area& plot, const LabelAreas& labels);

}  // namespace kymo::viewer
