#pragma once

#include <list>
#include <map>

#include "client/derive/overlap_rows.hpp"
#include "client/derive/samples/traces.hpp"

namespace kymo::derive {

/// Follows tasks from thread to thread, and writes their zones and states.
class Tasks {
 public:
  Tasks(CorrelationContext& context, Traces& traces) : context_(context), traces_(traces) {}

  /// Of the kind `task`.
  bool take(const Step& step, RepairPolicy policy);
  /// One with kInTask.
  void take_inside(const Step& step);
  /// What the thread did before that time is not known, or it has ended.
  void forget(TrackIndex thread, Nanos time, bool has_ended);

  /// The index of the task that the thread is running, or else its own.
  [[nodiscard]] TrackIndex context_of(TrackIndex thread) const;
  /// The zones that are open in that task, among the Traces.
  uint32_t path_in(TrackIndex thread);

 private:
  struct OpenZone {
    Symbol end = 0;  // that fits it
    LabelId label = kNoLabel;
    uint32_t path = 0;  // until it is needed
  };
  struct Task {
    NameId name = 0;
    uint32_t site = 0;
    uint32_t number = 0;  // of its lane
    OverlapRows::Lane lane;
    RunState state = RunState::waiting;
    Nanos since = 0;
    uint32_t entries = 0;
    TrackIndex thread{0};              // while it runs
    bool is_ready_again = false;       // as soon as it is left
    std::optional<CausalLink> waking;  // until it runs
    std::vector<OpenZone> stack;       // the first is the task itself
    uint64_t skipped_depth = 0;
    bool has_returned = false;            // it had lost its row, so its length is not known
    std::list<uint64_t>::iterator order;  // its place in `by_last_run`
  };
  /// The tasks of one name.
  struct Namesakes {
    OverlapRows lanes;
    std::list<uint64_t> by_last_run;  // their ids, the one that has not run for longest first
  };
  struct Evicted {
    Nanos time = 0;
  };
  struct Carrier {
    uint32_t track = 0;
    Task* task = nullptr;
    std::optional<Task> double_of;  // a task that runs elsewhere too, or an unknown one
  };

  std::optional<Task> create(const Step& step);
  /// Takes the row from the task of that name that has not run for longest. Returns false if all are running.
  bool evict(Namesakes& namesakes, Nanos time);
  /// For a task that is not in `tasks_`. Null if it can have no row.
  Task* add(const Step& step);
  void destroy(Task& task, const Step& step);
  void set_state(Task& task, RunState state, Nanos time);
  void enter(Task& task, const Step& step);
  /// For the zones of a task that was entered before the history, or in a gap.
  void enter_unknown(const Step& step);
  void leave(Carrier& carrier, Nanos time);
  void make_ready(Task& task, const Step& step);
  void end_zone(Task& task, const Step& step);
  [[nodiscard]] Task* task_on(TrackIndex thread) const;

  CorrelationContext& context_;
  Traces& traces_;
  std::unordered_map<NameId, Namesakes> names_;
  std::unordered_map<uint64_t, Task> tasks_;
  std::unordered_map<uint64_t, Evicted> evicted_;     // they may run again
  std::unordered_map<TrackIndex, Carrier> carriers_;  // by thread
  uint32_t unknown_site_ = 0;
  uint32_t returned_site_ = 0;
  std::map<std::pair<RunState, uint32_t>, uint32_t> state_sites_;  // by state and stored reference
  std::map<uint32_t, uint32_t> core_sites_;
};

}  // namespace kymo::derive
