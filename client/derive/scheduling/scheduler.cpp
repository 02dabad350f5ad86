#include "client/derive/scheduling/scheduler.hpp"

#include <fmt/core.h>

#include <climits>

#include "client/symbols/native/module.hpp"

namespace kymo::derive {

Scheduler::Task* Scheduler::task_for(const Observation& observation) {
  // A thread's last switch comes just after its death.
  constexpr Nanos kLastSwitchDelay = 100 * kMillisecond;
  Task& task = tasks_[observation.thread];
  const bool has_execed = observation.kind == Observed::named && (observation.code & Observation::kExec) != 0;
  if (task.died && task.pid == observation.pid && observation.time - *task.died < kLastSwitchDelay && !has_execed)
    return nullptr;
  if (task.id != 0 && !task.died && task.pid != observation.pid) die(task, observation.time);
  if (task.id == 0 || task.died) {
    task = {observation.pid, observation.thread};
    const auto [owner, is_new] = owners_.try_emplace(task.pid);
    if (is_new && observation.kind <= Observed::named)
      owner->second.is_foreign = (observation.code & Observation::kForeign) != 0;
    owner->second.threads.insert(task.id);
  }
  return &task;
}

uint32_t Scheduler::track_of(uint32_t pid, Nanos time) {
  Owner& owner = owners_[pid];
  if (owner.track == 0) {
    owner.track = writer_.open({0, TrackKind::process, 0, pid, Precision::exact, owner.is_foreign, time, owner.name});
    describe(owner);
  }
  return owner.track;
}

uint32_t Scheduler::track_of(Task& task, Nanos time) {
  if (task.track == 0)
    task.track = writer_.open(
        {0, TrackKind::schedule, track_of(task.pid, time), task.id, task.precision, false, time, task.name});
  return task.track;
}

Scheduler::Core& Scheduler::core_at(uint32_t number, Nanos time, bool needs_track) {
  // Cores that stay idle get their tracks too, though not in each of very many streams.
  constexpr size_t kMostTracksForIdleCores = 65536;
  if (needs_track && opened_cores_ < core_count_ && writer_.tracks_in_capture() < kMostTracksForIdleCores) {
    const uint32_t first = std::exchange(opened_cores_, core_count_);
    for (uint32_t other = core_count_; other-- != first;) {
      if (online_cores_.empty() || online_cores_.contains(other)) core_at(other, time, true);
    }
  }
  Core& core = cores_[number];
  if (core.site == 0) core.site = writer_.add_site({.line = stored_reference(number), .name = name_of_core(number)});
  if (core.track == 0 && needs_track)
    core.track = writer_.open(
        {.kind = TrackKind::core, .system_id = number, .start = time, .name = fmt::format("core {}", number)});
  return core;
}

std::optional<TrackRecord> Scheduler::record_for(const Observation& observation) {
  const Task* task = task_for(observation);
  if (task == nullptr) return std::nullopt;
  return TrackRecord{.process = track_of(task->pid, observation.time),
                     .system_id = task->id,
                     .start = observation.time,
                     .name = task->name};
}

void Scheduler::count_running(const Task& task, int change, Nanos time) {
  if (task.precision == Precision::edges) return;
  writer_.add(track_of(task.pid, time), make_symbol(EventKind::counter_integer), time,
              owners_[task.pid].running += change);
}

void Scheduler::write_state(Task& task, RunState state, Nanos time, uint32_t core) {
  const bool is_exact = task.precision == Precision::exact;
  const uint32_t track = track_of(task, time);
  writer_.leave(track, 0, time);
  if (task.state == RunState::running && is_exact && cores_[task.core].track != 0)
    writer_.leave(cores_[task.core].track, 0, time);
  const int change = (state == RunState::running ? 1 : 0) - (task.state == RunState::running ? 1 : 0);
  if (change != 0 || task.state == RunState::none) count_running(task, change, time);
  if (state == RunState::none) return;

  uint32_t& site = state_sites_[static_cast<size_t>(state)];
  if (site == 0) site = writer_.add_site({.name = name_of_state(state)});
  writer_.begin(track, site, time);
  if (state != RunState::running || core == kNoCore) return;

  const Core& core_state = core_at(core, time, is_exact);
  writer_.begin(track, core_state.site, time);
  if (task.core != kNoCore && task.core != core) writer_.add(track, make_symbol(EventKind::migration), time, task.core);
  if (!is_exact) return;
  if (task.site == 0)
    task.site =
        writer_.add_site({.line = stored_reference(writer_.index_of(track)), .name = name_of_occupant(task.id)});
  writer_.begin(core_state.track, task.site, time);
}

void Scheduler::report_state(const Task& task, Nanos time) {
  if (reports_states_ && task.precision == Precision::exact && !owners_[task.pid].is_foreign)
    on_state({task.pid, task.id, task.state, time, task.core});
}

void Scheduler::set_state(Task& task, RunState state, Nanos time, uint32_t core) {
  const bool is_exact = task.precision == Precision::exact;
  // A thread that is on no core that can be seen may be running on the one that cannot.
  if (is_exact && time < blind_until_ && state != RunState::running) state = RunState::none;
  if (state == RunState::none && task.state == RunState::none) return;

  time = task.since = std::max(time, task.since);
  if (shows_switches_ || !is_exact) write_state(task, state, time, core);
  if (task.state == RunState::running && is_exact) cores_[task.core].task = nullptr;
  if (task.state == RunState::none) known_.insert(task.id);
  task.state = state;
  if (state == RunState::running && core != kNoCore) task.core = core;
  if (state == RunState::running && is_exact) cores_[core].task = &task;
  report_state(task, time);
}

void Scheduler::switch_in(Task& task, uint32_t core, Nanos time) {
  // A recording may lack all cores, as perf's does without --sample-cpu.
  if ((core == kNoCore && task.core != kNoCore) || task.precision != Precision::exact || time < task.since ||
      (task.state == RunState::running && task.core == core))
    return;
  // If this thread, or another thread on this core, still counts as running, its switch out is late or lost.
  if (task.state == RunState::running) set_state(task, RunState::preempted, time);
  if (Task* other = core != kNoCore ? cores_[core].task : nullptr) set_state(*other, RunState::preempted, time);
  set_state(task, RunState::running, time, core);
}

void Scheduler::switch_out(Task& task, const Observation& observation) {
  const bool is_here = task.state == RunState::running && task.core == observation.core;
  if (task.precision == Precision::exact && (is_here || observation.time > task.since))
    set_state(task, observation.kind == Observed::preempted ? RunState::preempted : RunState::blocked,
              observation.time);
}

void Scheduler::see(Task& task, const Observation& observation) {
  if (task.track == 0) task.precision = observation.number != 0 ? Precision::polled : Precision::edges;
  const bool runs = (observation.code & Observation::kRunning) != 0 && observation.core != kNoCore;
  const RunState state = runs ? RunState::running : RunState::asleep;
  if (task.precision != Precision::exact && (task.state != state || (runs && task.core != observation.core)))
    set_state(task, state, observation.time, observation.core);
}

void Scheduler::take_totals(const Observation& observation) {
  Task* task = task_for(observation);
  if (task == nullptr || (observation.code & Observation::kScheduled) == 0) return;
  if (task->track == 0 && task->state == RunState::none) task->precision = Precision::polled;
  if (task->precision != Precision::polled) return;
  task->polled.take(observation, start_, [&](RunState state, Nanos time) {
    const uint32_t core = observation.core != kNoCore ? observation.core : task->core;
    if (state != task->state || (state == RunState::running && core != task->core)) set_state(*task, state, time, core);
  });
}

void Scheduler::stop_polled(Task& task) {
  std::exchange(task.polled, {}).stop([&](RunState state, Nanos time) { set_state(task, state, time); });
}

void Scheduler::take_overflow(const Observation& observation) {
  if (!has_switches_ || observation.code != Observation::kSwitches) return;
  blind_until_ = std::max(blind_until_, observation.number);
  std::erase_if(known_, [&](uint32_t id) {
    Task& task = tasks_.at(id);
    if (task.precision != Precision::exact || (task.state == RunState::running && task.core != observation.core))
      return false;
    set_state(task, RunState::none, observation.time);
    return true;
  });
}

void Scheduler::take_setup(const Observation& observation) {
  const bool shows = (observation.code & Observation::kSwitches) != 0;
  const bool reports =
      (observation.code & Observation::kAccounted) != 0 && (observation.code & Observation::kPolled) == 0;
  if (has_switches_ && (shows != shows_switches_ || (!shows && !reports))) forget(observation.time);
  shows_switches_ = shows;
  reports_states_ = reports && on_state;
  has_switches_ = shows || reports;
  if (start_ == kEarliestTime) start_ = observation.time;
  core_count_ = std::min(observation.core, kMaxCores);
  online_cores_ = {observation.addresses.begin(), observation.addresses.end()};
  for (const uint32_t id : known_) {
    if (const Task& task = tasks_.at(id); task.state != RunState::none) report_state(task, task.since);
  }
}

void Scheduler::die(Task& task, Nanos time) {
  stop_polled(task);
  time = std::max(time, task.since);
  // A track ends with its last event, and the thread's life includes the time in which its state was unknown.
  if (task.state == RunState::none && task.track != 0) writer_.add(task.track, make_symbol(EventKind::cut), time);
  set_state(task, RunState::none, time);
  known_.erase(task.id);
  if (task.track != 0) writer_.close(task.track, time);
  task.died = time;
  Owner& owner = owners_[task.pid];
  owner.threads.erase(task.id);
  owner.has_lost_main_thread |= task.id == task.pid;
  if (!owner.threads.empty() || !owner.has_lost_main_thread) return;
  if (owner.track != 0) {
    if (shows_switches_ || task.precision == Precision::polled) {
      count_running(task, 0, time);
    } else {
      writer_.add(owner.track, make_symbol(EventKind::cut), time);
    }
    writer_.close(owner.track, time);
  }
  owners_.erase(task.pid);
}

void Scheduler::add_thread(const Observation& observation) {
  // With --system, two events report the same birth.
  if (const auto known = tasks_.find(observation.thread); known != tasks_.end()) {
    if (known->second.pid == observation.pid && std::abs(observation.time - known->second.born) < kMillisecond) return;
    if (!known->second.died) die(known->second, observation.time);
    tasks_.erase(known);
  }
  Task& task = *task_for(observation);
  task.born = observation.time;
  if (const auto parent = tasks_.find(static_cast<uint32_t>(observation.number)); parent != tasks_.end())
    task.name = parent->second.name;
  if (const auto parent = owners_.find(static_cast<uint32_t>(observation.number >> 32U));
      parent != owners_.end() && parent->first != task.pid) {
    const Owner& from = parent->second;
    const uint32_t parent_pid = parent->first;
    Owner& child = owners_[task.pid];
    std::tie(child.name, child.command, child.parent_pid) = std::tie(from.name, from.command, parent_pid);
  }
  if (has_switches_) set_state(task, RunState::not_yet_run, observation.time);
}

void Scheduler::rename(Task& task, const Observation& observation) {
  task.name = observation.text;
  if (task.track != 0) writer_.rename(task.track, task.name);
  const bool has_execed = (observation.code & Observation::kExec) != 0;
  Owner& owner = owners_[task.pid];
  if (task.id == task.pid && (has_execed || owner.name.empty())) {
    owner.name = task.name;
    owner.has_just_execed = true;
    if (owner.track != 0 && has_execed) writer_.rename(owner.track, owner.name);
  }
  if (!has_execed) return;
  owner.has_lost_main_thread = false;
  owner.command.clear();
  owner.title.clear();
  describe(owner);
  for (const uint32_t other : std::set(owner.threads)) {
    if (other != task.id) die(tasks_[other], observation.time);
  }
  if (has_switches_ && observation.core != kNoCore) switch_in(task, observation.core, observation.time);
}

/// Completes a process's name. The kernel truncates a long name, but the first mapping after exec has the program's
/// path.
void Scheduler::name_after_program(const Observation& observation) {
  const auto found = owners_.find(observation.pid);
  if (found == owners_.end() || !std::exchange(found->second.has_just_execed, false)) return;
  Owner& owner = found->second;
  if (owner.name.size() != kKernelsLongestName || !name_of_module(observation.text).starts_with(owner.name)) return;
  owner.name = name_of_module(observation.text).substr(0, NAME_MAX);
  if (owner.track != 0) writer_.rename(owner.track, owner.name);
}

void Scheduler::describe(const Owner& owner) {
  if (owner.track != 0) writer_.describe_process(owner.track, owner.parent_pid, owner.command, owner.title, owner.rank);
}

/// The first command line after an exec is the command. A different one later is a title.
void Scheduler::take_command(const Observation& observation) {
  const auto found = owners_.find(observation.pid);
  if (found == owners_.end()) return;
  Owner& owner = found->second;
  // An orphan gets a new parent, but the first one is the one that explains it.
  if (owner.parent_pid == 0) owner.parent_pid = static_cast<uint32_t>(observation.number);
  if (owner.command.empty()) owner.command = observation.text;
  if (observation.code != 0) owner.rank = observation.code - 1;
  if (!observation.text.empty()) {
    // A process may have written its title before it was first seen. That is one argument of several words.
    const std::string_view text = observation.text;
    const bool is_title =
        text != owner.command || (text.find('\0') == text.size() - 1 && text.find(' ') != std::string_view::npos &&
                                  text.substr(0, text.find(' ')).find('/') == std::string_view::npos);
    owner.title = is_title ? text : "";
    std::ranges::replace(owner.title, '\0', ' ');
    owner.title.erase(owner.title.find_last_not_of(' ') + 1);
  }
  describe(owner);
}

void Scheduler::wake(const Observation& observation) {
  const auto woken = tasks_.find(observation.thread);
  if (!has_switches_ || woken == tasks_.end() || !is_blocked(woken->second.state) ||
      observation.time < woken->second.since)
    return;
  Task& task = woken->second;
  const Nanos time = observation.time;
  const Nanos wait = time - task.since;
  set_state(task, RunState::woken, time);

  const auto waker = tasks_.find(static_cast<uint32_t>(observation.number));
  if (waker == tasks_.end() || waker->second.track == 0 || task.track == 0 || waker == woken) return;
  const CausalLink link{.kind = CausalLink::Kind::wake,
                        .from = writer_.index_of(waker->second.track),
                        .from_time = time,
                        .to = writer_.index_of(task.track),
                        .to_time = time,
                        .wait = wait,
                        .name = std::string(observation.text.substr(0, CausalLink::kLongestName))};
  if (link.from == kNoTrack || link.to == kNoTrack) return;
  if (links_track_ == 0) links_track_ = writer_.open({.kind = TrackKind::pools, .start = time});
  Buffer text;
  link.write(text);
  writer_.add(links_track_, make_symbol(EventKind::link), time, 0, as_text(text.written()));
}

void Scheduler::take_interrupt(const Observation& observation) {
  constexpr size_t kDeepest = 4;
  constexpr size_t kLongestName = 200;
  Core& core = core_at(observation.core, observation.time, true);
  if (observation.kind == Observed::interrupt) {
    if (core.interrupts.size() == kDeepest) core.interrupts.clear();  // ends have been lost
    core.interrupts.emplace_back(observation.text.substr(0, kLongestName), observation.time);
    return;
  }
  if (core.interrupts.empty()) return;
  const auto [name, begin] = std::move(core.interrupts.back());
  core.interrupts.pop_back();
  const Symbol symbol = make_symbol(EventKind::interrupt);
  writer_.add(core.track, symbol, observation.time, observation.time - begin, name);
  if (core.task != nullptr && core.task->track != 0 && !owners_[core.task->pid].is_foreign)
    writer_.add(core.task->track, symbol, observation.time, observation.time - begin, name);
}

void Scheduler::take(const Observation& observation) {
  const Observed kind = observation.kind;
  if (kind == Observed::setup) take_setup(observation);
  if (kind == Observed::overflow) take_overflow(observation);
  if (kind == Observed::cpu_time && observation.thread != 0) take_totals(observation);
  if (kind == Observed::mapping) name_after_program(observation);
  if (kind == Observed::command) take_command(observation);
  if (kind == Observed::woken) wake(observation);
  if ((kind == Observed::interrupt || kind == Observed::interrupt_end) && observation.core != kNoCore)
    take_interrupt(observation);
  if (Task* task = kind == Observed::unobserved ? task_for(observation) : nullptr)
    set_state(*task, RunState::none, observation.time);
  if (kind < Observed::found || kind > Observed::seen || observation.thread == 0) return;
  if (kind == Observed::born) return add_thread(observation);
  Task* task = task_for(observation);
  if (task == nullptr) return;
  if (kind == Observed::found || kind == Observed::named) rename(*task, observation);
  if (kind == Observed::died) die(*task, observation.time);
  if (kind == Observed::seen) see(*task, observation);
  if (!has_switches_) return;
  if (kind == Observed::switch_in) switch_in(*task, observation.core, observation.time);
  if (kind == Observed::preempted || kind == Observed::blocked) switch_out(*task, observation);
  if (kind != Observed::found || task->state != RunState::none) return;
  // Several threads may be runnable on a core, but only one runs.
  const bool runs = (observation.code & Observation::kRunning) != 0 && observation.core != kNoCore;
  const bool has_core = runs && cores_[observation.core].task == nullptr;
  set_state(*task,
            has_core ? RunState::running
            : runs   ? RunState::not_yet_run
                     : RunState::asleep,
            observation.time, observation.core);
}

void Scheduler::forget(Nanos time) {
  for (const uint32_t id : std::exchange(known_, {})) {
    Task& task = tasks_.at(id);
    stop_polled(task);
    set_state(task, RunState::none, time);
  }
}

}  // namespace kymo::derive
