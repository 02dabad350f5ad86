#pragma once

#include <map>
#include <set>

#include "client/derive/scheduling/polled_states.hpp"
#include "client/derive/track_writer.hpp"

namespace kymo::derive {

/// Follows threads and processes through their observations, and writes the tracks of schedules, cores and processes.
/// It tolerates records that are late, duplicated or missing.
///
/// Observations say only what was seen, and the rest is derived here. So one scheduler serves both the server and the
/// watcher, and can be tested on invented events.
class Scheduler {
 public:
  /// A thread of the program has entered a state, by the kernel's own records.
  struct StateChange {
    uint32_t pid = 0;
    uint32_t thread = 0;
    RunState state = RunState::none;
    Nanos time = 0;
    uint32_t core = kNoCore;
  };

  explicit Scheduler(TrackWriter& writer) : writer_(writer) {}

  /// Is called for each change while samples divide up the threads' time, and for the states in which that begins.
  std::function<void(const StateChange&)> on_state;

  void take(const Observation& observation);
  /// Ends every thread's state, because nothing is known from `time` on.
  void forget(Nanos time);

  /// A partly filled record for a further track of the observation's thread. None for a thread that has died.
  std::optional<TrackRecord> record_for(const Observation& observation);
  /// The id of the thread's track of states, or 0.
  uint32_t schedule_of(const Observation& observation) {
    const Task* task = task_for(observation);
    return task != nullptr ? task->track : 0;
  }
  [[nodiscard]] bool is_alive(const Observation& observation) { return task_for(observation) != nullptr; }

 private:
  struct Owner {
    std::string name;
    uint32_t track = 0;  // tracks are opened when they are first needed
    bool is_foreign = false;
    bool has_lost_main_thread = false;
    bool has_just_execed = false;
    std::set<uint32_t> threads;
    int64_t running = 0;
    // As in TrackRecord.
    uint32_t parent_pid = 0;
    std::string command;
    std::string title;
    uint32_t rank = kNoRank;
  };
  struct Task {
    uint32_t pid = 0;
    uint32_t id = 0;
    std::string name;
    Nanos born = kStartOfTime;
    std::optional<Nanos> died;
    uint32_t track = 0;
    uint32_t site = 0;  // the site of the thread's zones in the cores' tracks
    Precision precision = Precision::exact;
    RunState state = RunState::none;
    Nanos since = kStartOfTime;
    uint32_t core = kNoCore;  // the last core that the thread ran on
    PolledStates polled;
  };
  struct Core {
    uint32_t track = 0;
    uint32_t site = 0;
    Task* task = nullptr;
    std::vector<std::pair<std::string, Nanos>> interrupts;
  };

  /// Finds or adds the observation's thread. Returns null for a thread that has just died.
  Task* task_for(const Observation& observation);
  uint32_t track_of(uint32_t pid, Nanos time);
  uint32_t track_of(Task& task, Nanos time);
  Core& core_at(uint32_t number, Nanos time, bool needs_track);

  void add_thread(const Observation& observation);
  void rename(Task& task, const Observation& observation);
  void name_after_program(const Observation& observation);
  void die(Task& task, Nanos time);
  void switch_in(Task& task, uint32_t core, Nanos time);
  void switch_out(Task& task, const Observation& observation);
  void see(Task& task, const Observation& observation);
  void set_state(Task& task, RunState state, Nanos time, uint32_t core = kNoCore);
  void write_state(Task& task, RunState state, Nanos time, uint32_t core);
  void report_state(const Task& task, Nanos time);
  void take_setup(const Observation& observation);
  void take_totals(const Observation& observation);
  void stop_polled(Task& task);
  void take_overflow(const Observation& observation);
  void count_running(const Task& task, int change, Nanos time);
  void wake(const Observation& observation);
  void take_command(const Observation& observation);
  void describe(const Owner& owner);
  void take_interrupt(const Observation& observation);

  TrackWriter& writer_;
  bool has_switches_ = false;
  bool shows_switches_ = false;  // they may be observed only for the sake of samples
  bool reports_states_ = false;
  Nanos start_ = kEarliestTime;
  Nanos blind_until_ = kStartOfTime;  // before this time, some core's records are missing
  uint32_t core_count_ = 0;
  std::set<uint64_t> online_cores_;  // empty if all are
  uint32_t opened_cores_ = 0;
  uint32_t links_track_ = 0;
  std::array<uint32_t, kRunStateNames.size()> state_sites_{};
  std::unordered_map<uint32_t, Owner> owners_;  // by pid
  std::unordered_map<uint32_t, Task> tasks_;    // by thread id
  std::set<uint32_t> known_;                    // the ids of living threads that may have a state
  std::map<uint32_t, Core> cores_;
};

}  // namespace kymo::derive
