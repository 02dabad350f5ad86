// Streams of tasks with the schedules and samples of their threads, and plain lists of what really happened.
#pragma once

#include "client/analysis/waits/carried_zones.hpp"
#include "client/derive/track_writer.hpp"
#include "tests/client/derive/derived.hpp"
#include "tests/client/derive/random_program.hpp"

namespace kymo::test {

/// Adds a watcher's stream to a capture of a StreamBuilder's threads.
class InventedWatcher {
 public:
  InventedWatcher(Derived& derived, StreamBuilder& program, uint32_t threads);

  /// A thread's states and samples must each come in order. Time without a state is unknown.
  void state(uint32_t thread, RunState run_state, Range range, uint32_t core = 0);
  void sample(uint32_t thread, Nanos time);
  /// The kernel's wake-up of `woken`, which had been blocked for `wait`.
  void wake(uint32_t waker, uint32_t woken, Nanos time, Nanos wait);
  void finish(Nanos end);

 private:
  uint32_t site_of(const std::string& name, uint32_t line = 0);

  Derived& derived_;
  StreamBuilder& program_;
  uint32_t stream_;
  std::unique_ptr<BlockWriter> scratch_ = std::make_unique<BlockWriter>();
  std::unique_ptr<TrackWriter> writer_;
  std::vector<uint32_t> schedules_;
  std::vector<uint32_t> samples_;
  uint32_t links_ = 0;
  std::map<std::string, uint32_t> sites_;
};

/// Writes the events of tasks by hand.
struct TaskScript {
  explicit TaskScript(uint32_t threads) : builder(threads) {}

  void ready(uint32_t thread, const std::string& name, int64_t id, Nanos time);
  void enter(uint32_t thread, const std::string& name, int64_t id, Nanos time);
  void leave(uint32_t thread, Nanos time);
  void destroy(uint32_t thread, const std::string& name, int64_t id, Nanos time);
  /// An event that belongs to a zone of the thread's task.
  void inside(uint32_t thread, EventKind kind, const std::string& name, Nanos time, int64_t number = 0,
              std::string_view text = {});

  StreamBuilder builder;
  std::map<int64_t, uint64_t> entries;
};

/// The track of that kind that is about the StreamBuilder's thread.
TrackIndex track_of_thread(const Snapshot& snapshot, TrackKind kind, uint32_t thread);

/// Every zone of the tracks of that kind.
std::vector<Call> all_calls(Reader& reader, const Snapshot& snapshot, TrackKind kind);

/// A RandomProgram whose threads change state, and are sampled, at random. The last thread has no schedule.
struct ScheduledProgram {
  static constexpr uint32_t kScheduledThreads = RandomProgram::kThreads - 1;

  struct TrueState {
    Range range;
    RunState state = RunState::none;
    uint32_t core = 0;
  };
  struct TrueTimes {
    Nanos running = 0;
    Nanos preempted = 0;
    Nanos blocked = 0;
    Nanos ready = 0;
    Nanos waiting = 0;
    Nanos unknown = 0;
    Nanos on_core_1 = 0;
    Nanos self = 0;  // on a thread, and in no callee
  };

  ScheduledProgram(uint64_t seed, size_t steps);

  [[nodiscard]] Range range_of(const TrueInterval& interval) const;
  /// The task's outermost zone.
  [[nodiscard]] int root_of(int zone) const;
  [[nodiscard]] TrueTimes times_of(int zone) const;
  /// The zone's runs, clipped to it, as far as they are not empty.
  [[nodiscard]] std::vector<std::pair<uint32_t, Range>> runs_in(int zone) const;
  [[nodiscard]] NameId name(const std::string& text) { return derived.live.capture.dictionary.add_name(text); }

  RandomProgram program;
  Derived derived;
  std::shared_ptr<const Snapshot> snapshot;
  std::array<std::vector<TrueState>, RandomProgram::kThreads> states;
  std::array<std::vector<Nanos>, RandomProgram::kThreads> samples;
  std::map<int, std::vector<const TrueInterval*>> task_states;  // by the task's outermost zone
  std::map<int, std::vector<int>> callees;
  /// The tasks' zones that are not empty, each with its index in `program.zones`.
  std::vector<std::pair<Call, int>> calls;
};

}  // namespace kymo::test
