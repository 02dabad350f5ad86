// Builds captures with exact schedules, accounted samples and described processes, by writing the derived tracks
// directly.
#pragma once

#include "client/derive/track_writer.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

constexpr Nanos kMs = kMillisecond;

class InventedCapture {
 public:
  struct Thread {
    uint32_t schedule = 0;
    uint32_t samples = 0;
  };

  /// `program` has the zones of the process 100, whose first thread has the id 100. It must be finished.
  explicit InventedCapture(StreamBuilder* program = nullptr);

  uint32_t add_process(uint32_t pid, const std::string& name, const Words& command = {}, uint32_t parent_pid = 0,
                       const std::string& title = {});
  /// With an event, the thread has accounted samples of it.
  Thread add_thread(uint32_t process, uint32_t tid, const std::string& name, Nanos start,
                    const std::string& event = {});

  /// Adds a state, which must not begin before the last has ended. Time without a state is a hole.
  void state(Thread thread, RunState run_state, Nanos from, Nanos to);
  /// Adds a sample for each millisecond. The stack is outermost first, and "k:" starts a kernel function's name.
  void sample(Thread thread, const Words& stack, Nanos from, Nanos to);
  /// Adds a state, and samples for all of it.
  void spend(Thread thread, RunState run_state, const Words& stack, Nanos from, Nanos to);

  /// Returns `path`. Unless `breaks_rule`, it throws if the capture breaks the sum rule.
  std::string save(Nanos end, const std::string& path, bool breaks_rule = false);

 private:
  uint32_t site_of(const std::string& name);

  LiveCapture live_;
  Buffer program_;
  uint32_t stream_ = 0;
  std::unique_ptr<BlockWriter> scratch_ = std::make_unique<BlockWriter>();
  std::unique_ptr<TrackWriter> writer_;
  std::map<std::string, uint32_t> sites_;
};

/// One thread, "main", with three zones "work" of 100 ms at 0, 200 and 400 ms. The last has "inner" in its first half.
/// The schedule begins at 250 ms. From then on the thread runs, but for a sleep from 460 to 480 ms, and for the 20 ms
/// after that, in which it is woken. The capture ends at 600 ms.
std::string save_late_join(const std::string& path);

/// Wall-clock samples of one second. "worker" spends 300 ms in compute, 400 ms in the kernel under flush, 100 ms
/// unsampled, 50 ms runnable, and 150 ms in a read of /srv/private/data. Three "pool" threads wait all the time.
std::string save_server(const std::string& path);

/// make (pid 10) runs cc1 on alpha.c (pid 11, 100 ms) and beta.c (pid 12, 300 ms), each with the argument `secret`.
/// postgres (pid 20) has the child "postgres: checkpointer" (pid 21, 200 ms).
std::string save_build(const std::string& path, const std::string& secret = "-DKEY=hunter2");

}  // namespace kymo::test
