// Chooses the ticks and labels of a time axis.
#pragma once

#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// Ticks at round times after `zero`, with at least `spacing` pixels between those that have labels.
std::vector<Tick> make_ticks(const TimeView& view, Nanos zero, int spacing);

}  // namespace kymo::viewer
