// Works out up to which time all of a program's events have arrived, which Tracy's protocol does not say.
//
// The client has a queue for each thread, and a serial one for locks, memory and frames. It takes up to 8,192 items
// from each thread's queue in turn, and empties the serial queue after each turn. So once a thread has its second turn,
// every queue has been looked at since its first. The client sends a frame that is not full only when all queues are
// empty.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::record::tracy {

class Completeness {
 public:
  explicit Completeness(Nanos start) : latest_(start), complete_(start), round_start_(start) {}

  /// The following items are from this thread's queue.
  void begin_turn(uint32_t thread) {
    constexpr size_t kMostThreads = 65536;
    if (turn_events_ != 0) reached_[thread_] = turn_time_;
    if (reached_.contains(thread) || reached_.size() == kMostThreads) end_round();
    reached_[thread] = kEndOfTime;
    thread_ = thread;
    turn_events_ = 0;
  }
  void note_thread_event(Nanos time) {
    constexpr uint32_t kMostItemsATurn = 8192;
    if (turn_events_ == kMostItemsATurn) [[unlikely]] {
      begin_turn(thread_);
    }
    ++turn_events_;
    turn_time_ = time;
    note_event(time);
  }
  void note_event(Nanos time) { latest_ = std::max(latest_, time); }
  void note_empty_queues() { complete_ = latest_; }

  /// The time of the latest event so far.
  [[nodiscard]] Nanos latest() const { return latest_; }
  /// An earlier event can only still come from a thread that was held up between reading the clock and queueing it.
  [[nodiscard]] Nanos complete() const { return complete_; }

 private:
  void end_round() {
    Nanos reached = std::exchange(round_start_, latest_);
    for (const auto& [thread, time] : reached_) reached = std::min(reached, time);
    complete_ = std::max(complete_, reached);
    reached_ = {};
  }

  Nanos latest_;
  Nanos complete_;
  Nanos round_start_;                            // `latest_` when this round of turns began
  std::unordered_map<uint32_t, Nanos> reached_;  // for each thread that has had a turn in it, its last event's time
  uint32_t thread_ = 0;
  uint32_t turn_events_ = 0;
  Nanos turn_time_ = 0;
};

}  // namespace kymo::record::tracy
