// Commands that move a timeline's view, caret or selection. Those that need the capture's contents take effect in a
// later update, once the contents have been loaded.
#pragma once

#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// Puts the caret there, and brings it into view at the present scale.
void go_to_time(Timeline& timeline, Nanos time);
/// Goes to the next (`direction` 1) or previous (-1) bookmark, from the caret or else the middle of the view.
void go_to_bookmark(Timeline& timeline, int direction);
/// Zooms about the pointer, or failing that the caret or the middle. A factor above 1 zooms in.
void zoom_at_cursor(Timeline& timeline, double factor);
void zoom_to_markers(Timeline& timeline);
/// Shows `span` nanoseconds, about the caret or the middle.
void set_span(Timeline& timeline, Nanos span);

/// Selects and shows a zone of that name and length, such as the slowest.
void go_to_zone(Timeline& timeline, NameId name, Nanos length);

/// Selects the search's next or previous match, from the selected zone, the caret or the view's edge. After the last
/// comes the first.
void go_to_match(Timeline& timeline, int direction, Reveal reveal);

enum class Relative { parent, first_child, previous, next };
/// Selects a relative of the selected zone. `previous` and `next` stay at the same depth.
void walk_to(Timeline& timeline, Relative relative);

/// Selects the zone at the other end of one of the selected zone's arrows, and puts the caret there. With the caret in
/// the zone, it takes the next arrow that leaves from the caret on, or the last that arrived up to the caret.
void follow_arrow(Timeline& timeline, LinkEnd end);

// These use the selected frame's track, or else the first. They start at that frame, the caret or the view's middle.

void go_to_slowest_frame(Timeline& timeline);
void step_frame(Timeline& timeline, int direction);
void go_to_next_slow_frame(Timeline& timeline);
/// Goes to the longest of the frames near `x` in the overview.
void go_to_overview_frame(Timeline& timeline, double x);

}  // namespace kymo::viewer
