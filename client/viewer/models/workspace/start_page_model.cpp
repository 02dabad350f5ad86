#include "client/viewer/models/workspace/start_page_model.hpp"

namespace kymo::viewer {

bool StartPageModel::update() {
  constexpr Nanos kPollInterval = 400 * kMillisecond;
  if (now() < next_poll_) return false;
  next_poll_ = now() + kPollInterval;
  const std::vector<RunningProgram> old_programs = std::exchange(programs, find_programs());
  const std::vector<RecentCapture> old_recents = std::exchange(recents, recent_captures());
  const std::vector<AbandonedSpool> old_abandoned = std::exchange(abandoned, abandoned_spools());
  return old_programs != programs || old_recents != recents || old_abandoned != abandoned;
}

}  // namespace kymo::viewer
