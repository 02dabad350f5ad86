#pragma once

#include <memory>
#include <string>

#include "common/base/buffer.hpp"
#include "common/format/observation.hpp"

namespace kymo::test {

/// Writes a stream of invented observations, as a watcher would.
class ObservationBuilder {
 public:
  static constexpr uint32_t kPid = 100;

  /// It starts with the process kPid, "invented", whose main thread is asleep.
  explicit ObservationBuilder(uint32_t cores, uint32_t setup = Observation::kSwitches);

  void add(const Observation& observation) { writer_->add(observation); }
  /// Of kPid.
  void start_thread(uint32_t thread, std::string_view name, Nanos time);
  /// A switch in, and one out, which is `then`.
  void run(uint32_t thread, uint32_t core, Nanos from, Nanos to, Observed then = Observed::blocked);
  /// The stack is outermost first, and each of its letters is a function.
  void sample(uint32_t thread, Nanos time, std::string_view stack, Counter counter = Counter::cpu_clock,
              int64_t weight = kMillisecond);
  /// Ends the chunk. With `is_lost`, it never arrives.
  void flush(Nanos until, bool is_lost = false);
  /// Returns the path.
  std::string save(Nanos end, const std::string& path);

 private:
  Buffer stream_;
  std::unique_ptr<ObservationWriter> writer_ = std::make_unique<ObservationWriter>();
  uint64_t sequence_ = 0;
};

/// Four seconds on as many cores. "walker" (thread 101) spends the nth on core n, in function "a", and in "b" under
/// that for the second half. It is preempted for the last tenth of each. The main thread never runs.
std::string save_walk(const std::string& path);

}  // namespace kymo::test
