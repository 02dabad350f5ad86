#pragma once

#include "client/ingest/discovery.hpp"
#include "client/ingest/spool.hpp"
#include "client/ui/recents.hpp"
#include "common/time.hpp"

namespace kymo {

/// What the start page offers to open.
class Surroundings {
 public:
  /// Looks again, unless it has only just done so. Returns true when a list has changed.
  bool update();

  std::vector<RunningProgram> programs;
  std::vector<RecentCapture> recents;
  std::vector<AbandonedSpool> abandoned;

 private:
  Nanos next_look_ = 0;
};

}  // namespace kymo
