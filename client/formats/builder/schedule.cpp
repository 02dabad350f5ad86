#include "client/formats/builder/schedule.hpp"

namespace kymo::formats {
namespace {

// In the sorter, an event's `depth` is its core and its `name` the thread that comes or wakes. A switch has the
// leaving thread as its `key` and that thread's state as its `value`. A wake-up's `key` is its flags.
constexpr ImportEvent::Kind kSwitchEvent = ImportEvent::Kind::state;
constexpr ImportEvent::Kind kWakeupEvent = ImportEvent::Kind::instant;
constexpr ImportEvent::Kind kLossEvent = ImportEvent::Kind::cut;

/// The bits above the lowest eight only say that a running thread was preempted.
Observed kind_for_state(int64_t state) {
  constexpr int64_t kDeadOrZombie = 0x30;
  if ((state & kDeadOrZombie) != 0) return Observed::died;
  return (state & 0xff) == 0 ? Observed::preempted : Observed::blocked;
}

}  // namespace

ImportSchedule::Task* ImportSchedule::task_for(uint32_t thread) {
  if (tasks_.size() < Builder::kMostThreads || tasks_.contains(thread)) return &tasks_[thread];
  if (status_.ok()) status_ = Error{"it has more than 200,000 threads"};
  return nullptr;
}

void ImportSchedule::set_process(uint32_t thread, uint32_t pid) {
  if (Task* task = task_for(thread)) task->pid = pid;
}

uint32_t ImportSchedule::process_of(uint32_t thread) const {
  const auto task = tasks_.find(thread);
  return task != tasks_.end() && task->second.pid != 0 ? task->second.pid : thread;
}

void ImportSchedule::set_name(uint32_t thread, std::string_view name, Nanos time) {
  constexpr size_t kLongestName = 255;
  Task* task = name.empty() ? nullptr : task_for(thread);
  if (task == nullptr || time < task->named_at) return;
  task->name = name.substr(0, kLongestName);
  task->named_at = time;
}

void ImportSchedule::set_command(uint32_t pid, uint32_t parent, std::string_view command) {
  constexpr size_t kLongestCommand = 1024;
  if (Task* task = command.empty() ? nullptr : task_for(pid)) {
    task->command = command.substr(0, kLongestCommand);
    task->parent = parent;
  }
}

std::string_view ImportSchedule::name_of(uint32_t thread) const {
  const auto task = tasks_.find(thread);
  return task != tasks_.end() ? std::string_view(task->second.name) : std::string_view();
}

void ImportSchedule::add(const ImportEvent& event, uint32_t core) {
  if (core >= kMaxCores || !is_time(event.time))
    return builder_.report("a scheduler's event whose core or time is out of range was skipped");
  ImportEvent placed = event;
  placed.depth = core;
  events_.add(placed, {});
}

void ImportSchedule::add_switch(Nanos time, uint32_t core, uint32_t leaving, uint64_t state, uint32_t coming) {
  has_switches_ = true;
  add({.time = time, .value = static_cast<int64_t>(state), .key = leaving, .name = coming, .kind = kSwitchEvent}, core);
}

void ImportSchedule::add_wakeup(Nanos time, uint32_t core, uint32_t thread, uint64_t flags) {
  add({.time = time, .key = flags, .name = thread, .kind = kWakeupEvent}, core);
}

void ImportSchedule::add_loss(Nanos time, uint32_t core) {
  add({.time = time, .kind = kLossEvent}, core);
}

/// A process keeps the first name that its main thread is given.
void ImportSchedule::announce(uint32_t pid, uint32_t thread) {
  Task* task = task_for(thread);
  if (task == nullptr || std::exchange(task->is_announced, true)) return;
  const std::string_view command = task->command;
  if (!command.empty()) {
    builder_.observe(
        {Observed::named, kStartOfTime, pid, thread, kNoCore, 0, 0, command.substr(0, command.find('\0'))});
    builder_.observe({Observed::command, kStartOfTime, pid, 0, kNoCore, 0, task->parent, command});
  }
  if (!task->name.empty()) builder_.observe({Observed::named, kStartOfTime, pid, thread, kNoCore, 0, 0, task->name});
}

void ImportSchedule::observe(Observed kind, Nanos time, uint32_t thread, uint32_t core, int64_t number) {
  if (thread == 0) return;
  const uint32_t pid = process_of(thread);
  announce(pid, pid);
  announce(pid, thread);
  builder_.observe({kind, time, pid, thread, core, 0, number});
}

/// A thread is known to have run only once the core's next switch agrees. Where it does not, switches are missing, as
/// they are when only some threads were traced.
void ImportSchedule::take_switch(const ImportEvent& event) {
  Core& core = cores_[event.depth];
  const uint32_t leaving = event.key == kWhoeverRuns ? core.thread.value_or(0) : static_cast<uint32_t>(event.key);
  Task* task = task_for(leaving);
  if (task == nullptr) return;
  if (core.thread == leaving) {
    observe(Observed::switch_in, core.since, leaving, event.depth);
  } else {
    if (task->left_at) observe(Observed::unobserved, *task->left_at, leaving);
    if (core.thread) {
      core.has_gaps = true;
      observe(Observed::unobserved, core.since, *core.thread);
      builder_.report("a core's switches have a gap, in which its threads' states are unknown");
    }
  }
  observe(kind_for_state(event.value), event.time, leaving, event.depth);
  task->left_at = event.time;
  core.thread = event.name;
  core.since = event.time;
}

Status ImportSchedule::finish() {
  builder_.position = {"scheduler's event", 0};
  for (const ImportEventReader* each = events_.next(); each != nullptr && status_.ok(); each = events_.next()) {
    const ImportEvent& event = each->item;
    ++builder_.position.number;
    Core& core = cores_[event.depth];
    if (event.kind == kSwitchEvent) {
      take_switch(event);
    } else if (event.kind == kWakeupEvent) {
      const uint32_t waker = is_in_interrupt(event.key) ? 0 : core.thread.value_or(0);
      observe(Observed::woken, event.time, event.name, kNoCore,
              static_cast<int64_t>(uint64_t{process_of(waker)} << 32U | waker));
    } else if (const std::optional<uint32_t> thread = std::exchange(core.thread, std::nullopt)) {
      observe(Observed::switch_in, core.since, *thread, event.depth);
      observe(Observed::unobserved, event.time, *thread);
    }
  }
  for (const auto& [number, core] : cores_) {
    if (core.thread)
      observe(core.has_gaps ? Observed::unobserved : Observed::switch_in, core.since, *core.thread, number);
  }
  return status_;
}

}  // namespace kymo::formats
