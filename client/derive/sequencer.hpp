#pragma once

#include <deque>
#include <functional>
#include <map>

#include "client/derive/step.hpp"

namespace kymo::derive {

/// Merges threads' steps by time. Blocks come thread by thread, so steps are held until the stream says that it is
/// complete up to their time, or until they take 64 MiB.
///
/// Cores read their clocks slightly out of order, which must not look like a mistake in the program. So a step that
/// does not fit the steps before it may be put off by kClockSlack, while other threads' steps go ahead.
class Sequencer {
 public:
  /// Processes a step. Returns false to get the step again after kClockSlack, then with RepairPolicy::repair_now.
  using Take = std::function<bool(const Step&, RepairPolicy)>;

  void add(Step step);
  /// Passes the steps before `until` to `take`.
  void release(Nanos until, const Take& take) { release(until, 0, take); }
  [[nodiscard]] bool is_full() const;
  /// Passes the oldest steps to `take` to free memory, and returns the time of the last of them.
  Nanos make_room(const Take& take);

 private:
  struct Queue {
    std::deque<Step> steps;
    std::optional<Nanos> put_off_to;

    [[nodiscard]] Nanos turn() const { return put_off_to.value_or(steps.front().time); }
  };

  void release(Nanos until, size_t bytes_to_keep, const Take& take);

  std::map<uint32_t, Queue> queues_;  // by thread; none is empty
  Queue* last_queue_ = nullptr;
  size_t bytes_ = 0;
  Nanos last_time_ = kStartOfTime;
};

}  // namespace kymo::derive
