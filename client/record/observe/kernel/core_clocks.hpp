// Chooses, for each core, between a sampling clock for each thread and one for the whole core.
//
// The kernel stops and restarts a thread's clock at each context switch. That costs microseconds in a virtual machine,
// which a server that switches all the time would show as its own time in the kernel. A core's clock just runs, but it
// needs privileges, and also interrupts other programs. So it is used only where and while the program switches often.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "client/namespaces.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

class CoreClocks {
 public:
  // In the program's context switches per second on one core.
  static constexpr int64_t kRateToWiden = 2000;
  static constexpr int64_t kRateToNarrow = 500;
  static constexpr Nanos kWindow = 100 * kMillisecond;

  /// Gives a core the whole core's clock, or else the threads'. Returns false if that is refused.
  using Choose = std::function<bool(uint32_t core, bool is_wide)>;

  /// Must be given the observations of the program's threads.
  void take(const Observation& observation);
  /// Reconsiders each core, if a window has passed. All observations before `time` must have been taken.
  void update(Nanos time, const Choose& choose);
  /// Marks a sample of the CPU clock if it is of a core's. Returns false if it is not the program's, and so is to be
  /// dropped unread.
  [[nodiscard]] bool admit(Observation& sample, bool is_member) const;

 private:
  struct Core {
    uint32_t thread = 0;  // the program's thread that runs there, or 0
    int64_t switches = 0;
    bool is_wide = false;
    bool was_wide = false;
  };

  std::unordered_map<uint32_t, Core> cores_;
  std::optional<Nanos> window_start_;
  bool is_refused_ = false;
};

}  // namespace kymo::record
