#include "client/derive/gpu/wait_links.hpp"

namespace kymo::derive {

void WaitLinks::add_wait(Nanos end, Wait wait) {
  if (waits_.size() == kMostKept) link_until(waits_.begin()->first + 1);
  waits_.emplace(end, std::move(wait));
}

void WaitLinks::add_work(TrackIndex track, Nanos end, Nanos error) {
  // With a greater error, the next work's end could be taken for the cause.
  constexpr Nanos kMostAllowedFor = 20 * kMicrosecond;
  if (work_.size() == kMostKept) work_.erase(work_.begin());
  work_.emplace_hint(work_.end(), end, track);
  error_ = std::clamp<Nanos>(error, 0, kMostAllowedFor);
}

void WaitLinks::link_until(Nanos time) {
  for (; !waits_.empty() && waits_.begin()->first < time; waits_.erase(waits_.begin())) {
    const auto& [end, wait] = *waits_.begin();
    const auto later = work_.upper_bound(end + error_);
    if (later == work_.begin() || std::prev(later)->first <= wait.begin) continue;
    wait.context->link({.kind = CausalLink::Kind::wake,
                        .from = std::prev(later)->second,
                        .from_time = std::prev(later)->first,
                        .to = wait.thread,
                        .to_time = end,
                        .wait = end - wait.begin,
                        .name = wait.name});
  }
}

}  // namespace kymo::derive
