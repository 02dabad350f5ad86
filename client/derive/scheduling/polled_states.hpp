// Makes a thread's states from readings of its totals, where its context switches are not observed.
#pragma once

#include <optional>

#include "client/capture/model/tracks.hpp"
#include "client/namespaces.hpp"

namespace kymo::derive {

/// Lays out the time between two `cpu_time` observations: the wait for a core, then the running time, and the rest as
/// asleep. So the totals are exact, and only the placement is approximate.
class PolledStates {
 public:
  /// Gives a state and the time from which it holds. The running state may be repeated, to say how far it is known.
  using OnState = Callback<RunState, Nanos>;

  /// No state starts before `earliest`.
  void take(const Observation& reading, Nanos earliest, OnState on_state);
  /// The thread has not run since its last reading.
  void stop(OnState on_state);

 private:
  void enter(RunState state, OnState on_state) { on_state(state_ = state, cursor_); }

  RunState state_ = RunState::none;
  Nanos cursor_ = 0;  // the totals below have been laid out up to this time
  Nanos running_ = 0;
  Nanos runnable_ = 0;
  bool knows_runnable_ = false;
};

}  // namespace kymo::derive
