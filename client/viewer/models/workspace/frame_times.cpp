#include "client/viewer/models/workspace/frame_times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace kymo::viewer {

void FrameTimes::add(Nanos time) {
  if (times_.size() == kKept) times_.pop_front();
  times_.push_back(time);
  std::vector<Nanos> sorted(times_.begin(), times_.end());
  std::sort(sorted.begin(), sorted.end());
  const auto percentile = [&](size_t percent) {
    return static_cast<double>(sorted[(sorted.size() * percent + 99) / 100 - 1]) / kMillisecond;
  };
  text_ = fmt::format("viewer: median {:.1f} ms · p99 {:.1f} ms", percentile(50), percentile(99));
}

}  // namespace kymo::viewer
