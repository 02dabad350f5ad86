#include "client/derive/scheduling/polled_states.hpp"

#include <algorithm>

#include "client/capture/model/totals.hpp"

namespace kymo::derive {

void PolledStates::take(const Observation& reading, Nanos earliest, OnState on_state) {
  // The kernel updates the totals of a thread that can run only at its ticks and switches, so they lag.
  constexpr Nanos kMostLag = 50 * kMillisecond;

  const Nanos time = std::max(reading.time, state_ != RunState::none ? cursor_ : earliest);
  const bool runs = (reading.code & Observation::kRunning) != 0;
  const bool has_runnable = !reading.addresses.empty();
  const Nanos all_running = std::clamp<Nanos>(reading.number, 0, kGreatestTotal);
  const Nanos all_runnable =
      has_runnable ? static_cast<Nanos>(std::min<uint64_t>(reading.addresses[0], kGreatestTotal)) : runnable_;
  if (state_ == RunState::none) {
    knows_runnable_ = (reading.code & Observation::kFromBirth) != 0;
    if (!knows_runnable_) running_ = all_running;
    cursor_ = knows_runnable_ ? time - std::min(all_running + all_runnable, time - earliest) : time;
  }
  if (has_runnable && !std::exchange(knows_runnable_, true)) runnable_ = all_runnable;

  // What does not fit before the reading is laid out after it.
  const Nanos running = std::clamp<Nanos>(all_running - running_, 0, time - cursor_);
  const Nanos runnable = std::clamp<Nanos>(all_runnable - runnable_, 0, time - cursor_ - running);
  const Nanos slack = time - cursor_ - running - runnable;
  if (running + runnable != 0) {
    const bool has_slept_between = state_ == RunState::running && runs && slack > kMostLag;
    if (has_slept_between) enter(RunState::asleep, on_state);
    if (state_ == RunState::asleep) cursor_ += slack;
    if (runnable != 0) enter(RunState::preempted, on_state);
    cursor_ += runnable;
    enter(RunState::running, on_state);
    cursor_ += running;
    running_ += running;
    runnable_ += runnable;
    if (runs) enter(RunState::running, on_state);
  }
  if (state_ == RunState::none || (!runs && state_ != RunState::asleep))
    enter(runs ? RunState::running : RunState::asleep, on_state);
}

void PolledStates::stop(OnState on_state) {
  if (state_ == RunState::running) enter(RunState::asleep, on_state);
}

}  // namespace kymo::derive
