// The sources whose steps an EventWalk merges: tracks, series and the bookmarks.
#pragma once

#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {

/// One source of steps.
class EventWalk::Cursor {
 public:
  explicit Cursor(EventWalk& walk) : walk_(walk) {}
  virtual ~Cursor() = default;

  /// Gives one step, or reads one node. Returns false if there was nothing left to do.
  virtual bool advance() = 0;

  Nanos time = kStartOfTime;  // no step that is yet to come is earlier
  uint32_t source = 0;
  uint64_t size = 1;

 protected:
  void give(ExportStep& step) {
    step.source = source;
    step.time = time;
    walk_.give(step);
  }

  EventWalk& walk_;
};

}  // namespace kymo::formats
