#pragma once

#include <list>
#include <map>

#include "client/derive/overlap_rows.hpp"
#include "client/derive/samples/traces.hpp"
#include "client/derive/tasks/carrier_track.hpp"

namespace kymo::derive {

/// Follows tasks from thread to thread, and writes their zones and states.
///
/// The server only flags the zones that a thread records inside a task, with kInTask. They are nested here, because
/// only the client sees all threads. A task's entries are numbered, so an entry that comes too early can be put off.
///
/// When a task stops being ready or waiting, its innermost zone gets the length of that state as an amount, whose site
/// is the state's. So the index has the time in queues for each call path.
class Tasks {
 public:
  Tasks(CorrelationContext& context, Traces& traces) : context_(context), traces_(traces) {}

  /// Processes a step of the kind `task`. Returns false to have the step retried later, as `policy` may allow.
  bool take(const Step& step, RepairPolicy policy);
  /// Processes a step with kInTask, by writing it to the track of the task that its thread is running.
  void take_inside(const Step& step);
  /// Leaves the thread's task, if it runs one.
  void forget(TrackIndex thread, Nanos time, bool has_ended);
  /// Stops the thread's task and its zones as unfinished, because the thread's events after `time` are unknown. The
  /// task gets a row again when it is next seen.
  void cut(TrackIndex thread, Nanos time);
  /// Does the same for every task, since any may have run or ended unseen.
  void cut_all(Nanos time);

  bool take_attribute(const Step& step, RepairPolicy policy);

  /// The track of the task that the thread is running, or else the thread's own track.
  [[nodiscard]] TrackIndex context_of(TrackIndex thread) const;
  /// The path in Traces of the zones that are open in the thread's task.
  uint32_t path_in(TrackIndex thread);

 private:
  struct OpenZone : CopiedZone {
    Symbol end = 0;     // the symbol that ends this zone
    uint32_t path = 0;  // 0 until it is needed
  };
  struct Task {
    NameId name = 0;
    uint32_t number = 0;  // the number of its row in OverlapRows
    OverlapRows::OverlapRow row;
    RunState state = RunState::waiting;
    uint32_t state_site = 0;  // 0 before its first state
    Nanos state_begin = kStartOfTime;
    Nanos since = 0;  // when it last began or stopped running
    uint32_t entries = 0;
    TrackIndex thread{0};              // valid while the task runs
    bool is_ready_again = false;       // the task was made ready while it ran
    std::optional<CausalLink> waking;  // the link from its waker, completed when the task runs
    std::vector<OpenZone> stack;       // the first is the task itself
    WaitingAttributes attributes;      // the task's own, which wait until it is the innermost zone again
    uint64_t skipped_depth = 0;
    bool has_returned = false;            // the task had lost its row, so its length is unknown
    std::list<uint64_t>::iterator order;  // its position in `by_last_run`
  };
  /// The tasks of one name.
  struct TaskGroup {
    OverlapRows rows;
    std::list<uint64_t> by_last_run;  // task ids, least recently run first
  };
  struct Evicted {
    Nanos time = 0;
  };
  struct Carrier {
    CarrierTrack track;
    Task* task = nullptr;
    std::optional<Task> stand_in;  // a stand-in for a task that also runs elsewhere, or for an unknown task
  };

  std::optional<Task> create(const Step& step);
  /// Takes the row from the task of that name that has not run for longest. Returns false if all are running.
  bool evict(TaskGroup& group, Nanos time);
  /// Stops the task's zones and states as unfinished, and frees its row.
  void cut_rows(const Task& task, Nanos time);
  /// Moves a task that is on no thread from `tasks_` to `evicted_`.
  void set_aside(uint64_t id, Nanos time);
  /// Adds a task that is not in `tasks_`. Returns null if the task can get no row.
  Task* add(const Step& step);
  void destroy(Task& task, const Step& step);
  /// Gives the innermost zone the time that the task has been ready or waiting, since that state ends at `time`.
  void book_queue_time(const Task& task, Nanos time);
  void set_state(Task& task, RunState state, Nanos time);
  void enter(Task& task, const Step& step);
  /// Enters a stand-in task, for the zones of a task that was entered before the history or in a gap.
  void enter_unknown(const Step& step);
  void leave(Carrier& carrier, Nanos time);
  void make_ready(Task& task, const Step& step);
  void begin_zone(Carrier& carrier, const Step& step);
  void end_zone(Carrier& carrier, const Step& step);
  [[nodiscard]] Task* task_on(TrackIndex thread) const;

  CorrelationContext& context_;
  Traces& traces_;
  std::unordered_map<NameId, TaskGroup> names_;
  std::unordered_map<uint64_t, Task> tasks_;
  std::unordered_map<uint64_t, Evicted> evicted_;     // tasks that lost their rows, and may run again
  std::unordered_map<TrackIndex, Carrier> carriers_;  // by thread
  uint32_t unknown_site_ = 0;
  uint32_t returned_site_ = 0;
  std::map<std::pair<RunState, uint32_t>, uint32_t> state_sites_;  // by state and stored reference
  std::map<uint32_t, uint32_t> core_sites_;
};

}  // namespace kymo::derive
