// Which parts of a timeline's scene must be rebuilt in the next update.
#pragma once

#include "common/base/time.hpp"

namespace kymo::viewer {

/// Commands set these flags. Rebuilding a part clears its flag, unless the reader had cache misses.
struct StaleParts {
  bool layout = true;
  bool picture = true;     // the display lists
  bool foreground = true;  // what is drawn over the picture
  bool readout = true;     // the tracks' values at the caret
  bool overview = false;
  Nanos next_overview_at = 0;  // a live capture's overview is not rebuilt before this time

  /// Marks the layout, the picture and the overview. Rebuilding them marks the rest.
  void mark_all() {
    layout = picture = overview = true;
    next_overview_at = 0;
  }
};

}  // namespace kymo::viewer
