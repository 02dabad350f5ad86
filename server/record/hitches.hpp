// Detects hitches: zones and frames that exceed their time budget, and so trigger a snapshot of the history.
#pragma once

#include <optional>

#include "server/api/settings.hpp"
#include "server/platform/mutex.hpp"
#include "server/platform/wakeup.hpp"

namespace kymo::server {

/// What a snapshot is taken for.
struct Hitch {
  Nanos begin = 0;
  Nanos end = 0;
  std::array<char, 200> title{};
};

/// Decides when a snapshot is due: it has the budgets, the cool-down and the cap. Any thread may call anything.
class Hitches {
 public:
  Hitches(const Settings& settings, Wakeup& wakeup);

  /// A `limit` of 0 takes the budget away.
  void set_budget(std::string_view name, Nanos limit);
  /// No zone that is shorter needs checking. kEndOfTime when there is no budget.
  [[nodiscard]] Nanos least_budget() const { return least_budget_; }

  void check_zone(std::string_view name, Nanos begin, Nanos end);
  /// A frame across a change of `epoch`, or across its thread's last pause, has no known length.
  void check_frame(std::string_view name, Nanos time, uint32_t epoch, Nanos paused_at);
  /// Asks for a snapshot. Returns false when the cool-down or the cap forbids it.
  bool request(std::string_view title);

  [[nodiscard]] bool is_due() const { return is_due_; }
  std::optional<Hitch> take();

 private:
  struct Budget {
    std::array<char, 128> name;
    Nanos limit;
    Nanos last_frame;
    uint32_t epoch;
  };

  Budget* find(std::string_view name);
  void check(const Budget& budget, Nanos begin, Nanos end);
  bool offer(const Hitch& hitch);

  const Settings& settings_;
  Wakeup& wakeup_;
  Mutex mutex_;
  List<Budget> budgets_;
  std::atomic<Nanos> least_budget_ = kEndOfTime;
  std::atomic<bool> is_due_ = false;
  Hitch due_;
  uint32_t count_ = 0;
};

}  // namespace kymo::server
