// The history behind the timeline's Back and Forward.
#pragma once

#include <deque>

#include "client/viewer/timeline/time_view.hpp"

namespace kymo::viewer {

/// Earlier views, for back and forward. Small moves in quick succession, as of a wheel or a drag, count as one.
class ViewHistory {
 public:
  void leave(const TimeView& view, bool is_jump, Nanos time) {
    constexpr Nanos kGesturePause = 500 * kMillisecond;
    constexpr size_t kMostViews = 200;
    if (is_jump || time - last_move_ > kGesturePause) behind_.push_back(view);
    if (behind_.size() > kMostViews) behind_.pop_front();
    ahead_.clear();
    last_move_ = is_jump ? 0 : time;
  }

  [[nodiscard]] bool can_go(int direction) const { return !(direction < 0 ? behind_ : ahead_).empty(); }

  /// Exchanges the present view for the one in that direction, if there is one.
  void go(int direction, TimeView& view) {
    if (!can_go(direction)) return;
    std::deque<TimeView>& from = direction < 0 ? behind_ : ahead_;
    (direction < 0 ? ahead_ : behind_).push_back(view);
    from.back().resize(view.width());
    view = from.back();
    from.pop_back();
    last_move_ = 0;
  }

 private:
  std::deque<TimeView> behind_;
  std::deque<TimeView> ahead_;
  Nanos last_move_ = 0;
};

}  // namespace kymo::viewer
