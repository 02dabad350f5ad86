// An invented program with exact zones, frames, locks, allocations and schedules, for the tests of findings.
#pragma once

#include "client/analysis/findings/findings.hpp"
#include "client/derive/track_deriver.hpp"
#include "client/derive/track_writer.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

/// Its threads are named "thread 0", "thread 1" and so on, on a machine with two cores.
class InventedProgram {
 public:
  explicit InventedProgram(uint32_t threads) : events(threads), states_(threads) {}

  // A thread's times must not go back.
  void zone(uint32_t thread, const std::string& name, Nanos from, Nanos to);
  void hold(uint32_t thread, const std::string& lock, Nanos from, Nanos to);
  /// The thread takes the lock at `to`, and releases it at once.
  void wait(uint32_t thread, const std::string& lock, Nanos from, Nanos to);
  void allocate(uint32_t thread, int64_t address, uint64_t bytes, Nanos time);
  void free(uint32_t thread, int64_t address, Nanos time);
  /// Between its states, a thread is blocked. If no thread has a state, the capture has no scheduling.
  void state(uint32_t thread, RunState run_state, Nanos from, Nanos to, uint32_t core = 0);

  /// Ends the program, and returns its findings.
  Findings finish(Nanos end);
  /// The findings of a part of the finished program.
  Findings findings_in(const Scope& scope, bool has_all_threads = true);

  StreamBuilder events;
  TrackDeriver deriver;
  LiveCapture live{kDefaultCacheBytes, &deriver};

 private:
  struct State {
    RunState state;
    Range range;
    uint32_t core;
  };

  void write_schedules(Nanos end);

  std::vector<std::vector<State>> states_;
};

/// What can be planted in `play_game`.
struct GameFaults {
  bool has_stall = false;   // in three frames, thread 1 sleeps with "table" for 30 ms, while "intern" waits for that
  bool has_leak = false;    // "actor 1" loses a block of 4 KiB of "heap" in every tenth frame
  bool has_growth = false;  // "blend" under "actor 2" takes 1 µs longer in each frame
  std::string prefix;       // of the names of those zones and of the lock
};

/// 300 frames of 16 ms on thread 0, whose zones vary in length by up to 30 %. Returns the program's findings.
Findings play_game(InventedProgram& program, const GameFaults& faults);

/// "hitch table; lock table; ".
std::string kinds_and_names(const Findings& findings);
int64_t number_in(const Finding& finding, std::string_view key);
std::string text_in(const Finding& finding, std::string_view key);

}  // namespace kymo::test
