// Each of these adds one kind of track to a display list.
#pragma once

#include "client/timeline/display_list.hpp"

namespace kymo {

void add_zones(const Vantage& vantage, const Track& track, DisplayList& list);
/// A collapsed thread: how much of each bin it spent in zones.
void add_heat(const Vantage& vantage, const Track& track, DisplayList& list);
void add_function(const Vantage& vantage, const Track& track, DisplayList& list);
/// A thread's overhead, gaps and problems, over its zones.
void add_notes(const Vantage& vantage, const Track& track, DisplayList& list);
void add_frames(const Vantage& vantage, const Track& track, DisplayList& list);
void add_messages(const Vantage& vantage, const Track& track, DisplayList& list);
void add_counter(const Vantage& vantage, const Track& track, DisplayList& list);

}  // namespace kymo
