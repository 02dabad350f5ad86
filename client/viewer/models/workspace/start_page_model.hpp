// The lists on the start page.
#pragma once

#include "client/record/network/discovery.hpp"
#include "client/record/recovery/spool.hpp"
#include "client/viewer/models/workspace/recents.hpp"
#include "common/base/time.hpp"

namespace kymo::viewer {

/// What the start page offers to open.
class StartPageModel {
 public:
  /// Refreshes the lists, at most every 400 ms. Returns true when a list has changed.
  bool update();

  std::vector<RunningProgram> programs;
  std::vector<RecentCapture> recents;
  std::vector<AbandonedSpool> abandoned;

 private:
  Nanos next_poll_ = 0;
};

}  // namespace kymo::viewer
