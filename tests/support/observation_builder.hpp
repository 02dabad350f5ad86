// Builds streams of context switches and samples for tests, without a kernel.
#pragma once

#include <memory>
#include <string>

#include "common/base/buffer.hpp"
#include "common/format/observation.hpp"

namespace kymo::test {

/// Writes a stream of synthetic observations, as a watcher would.
class ObservationBuilder {
 public:
  static constexpr uint32_t kPid = 100;

  /// The stream starts with the process kPid, named "invented", whose main thread is asleep.
  explicit ObservationBuilder(uint32_t cores, uint32_t setup = Observation::kSwitches);

  void add(const Observation& observation) { writer_->add(observation); }
  /// Starts a thread in the process kPid.
  void start_thread(uint32_t thread, std::string_view name, Nanos time);
  /// Adds a switch in at `from`, and a switch out of the kind `then` at `to`.
  void run(uint32_t thread, uint32_t core, Nanos from, Nanos to, Observed then = Observed::blocked);
  /// The stack is outermost first, and each of its letters is a function.
  void sample(uint32_t thread, Nanos time, std::string_view stack, Counter counter = Counter::cpu_clock,
              int64_t weight = kMillisecond);
  /// Ends the chunk. With `is_lost`, the chunk is left out of the stream.
  void flush(Nanos until, bool is_lost = false);
  /// Saves the stream as a capture, and returns `path`.
  std::string save(Nanos end, const std::string& path);

 private:
  Buffer stream_;
  std::unique_ptr<ObservationWriter> writer_ = std::make_unique<ObservationWriter>();
  uint64_t sequence_ = 0;
};

/// Saves four seconds on four cores. "walker" (thread 101) spends second n on core n, in function "a", which calls "b"
/// for the latter half. It is preempted for the last tenth of each second. The main thread never runs.
std::string save_walk(const std::string& path);

}  // namespace kymo::test
