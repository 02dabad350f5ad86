// Generates the random program's events, and keeps the true intervals beside them.
#include "tests/client/derive/random_program.hpp"

namespace kymo::test {
namespace {

uint64_t field_of(Phase phase) {
  return static_cast<uint64_t>(phase);
}

template <typename T>
T take_out(std::vector<T>& all, size_t index) {
  std::swap(all[index], all.back());
  T one = std::move(all.back());
  all.pop_back();
  return one;
}

}  // namespace

RandomProgram::RandomProgram(uint64_t seed, size_t steps) : random_(seed) {
  const uint64_t block_events = seed % 2 == 0 ? 2000 : 20;
  for (size_t count = 0; count < steps; ++count) {
    // Only one thread's own events keep their order at equal times.
    const uint32_t before = std::exchange(thread_, static_cast<uint32_t>(below(kThreads)));
    if (thread_ != before || below(3) != 0) time_ += 3 + static_cast<Nanos>(below(below(50) == 0 ? 200'000 : 3000));
    worker_ = &workers_[thread_];
    step();
    if (below(block_events) == 0) builder.flush(thread_);
    if (below(10 * block_events) == 0) builder.progress(time_);
  }
  builder.finish(end = time_ + 1000);
}

EventKind RandomProgram::own(EventKind kind) const {
  return worker_->task ? kind_of(make_symbol(kind) | kInTask) : kind;
}

void RandomProgram::put(EventKind kind, const std::string& name, uint64_t number,
                        std::initializer_list<uint64_t> fields) {
  builder.event(thread_, kind, name, time_, static_cast<int64_t>(number), fields_of(fields));
}

size_t RandomProgram::start(std::vector<TrueInterval>& intervals, std::vector<std::string> path,
                            const std::string& task) {
  intervals.push_back({std::move(path), time_, kEndOfTime, -1, task, thread_});
  return intervals.size() - 1;
}

void RandomProgram::step() {
  const uint64_t choice = below(100);
  const bool is_blocked = worker_->lock && lock_states[worker_->lock_state].path[1] == "wait";
  if (is_blocked || choice < 12) return use_lock();
  if (choice < 14) return use_state();
  if (choice < 24 && !worker_->lock) return use_task();
  if (choice < 34) return use_memory();
  if (choice < 38) return use_span();
  if (choice < 41) return use_flow();
  if (choice > 45 || (choice > 41 && thread_ != 0)) return use_zone();
  if (choice > 41) return builder.frame(thread_, time_ += 3);
  builder.message(thread_, "ping", time_ += 3);
  pings.push_back(time_);
}

void RandomProgram::use_zone() {
  const size_t depth = stack().size() - (worker_->task ? 1 : 0);
  if (depth > 4 || (depth != 0 && below(depth == 1 && !worker_->task ? 30 : 2) == 0)) {
    zones[innermost()].end = time_;
    stack().pop_back();
    return worker_->task ? put(own(EventKind::end), "", 0) : builder.end(thread_, time_);
  }
  const std::string name = "zone " + std::to_string(below(4));
  std::vector<std::string> path = stack().empty() ? std::vector<std::string>() : zones[innermost()].path;
  path.push_back(name);
  const size_t zone = start(zones, path, worker_->task ? worker_->task->name : "");
  zones[zone].parent = innermost();
  stack().push_back(static_cast<int>(zone));
  return worker_->task ? put(own(EventKind::begin), name, 0) : builder.begin(thread_, name, time_);
}

void RandomProgram::use_state() {
  const std::string value = "value " + std::to_string(below(3));
  builder.event(thread_, EventKind::state, "mode", time_ += 3, 0, value);
  if (!states.empty() && states.back().path[0] == value) return;
  if (!states.empty()) states.back().end = time_;
  start(states, {value});
}

void RandomProgram::set_task_state(Task& task, const char* state) {
  task_states[task.state].end = time_;
  task.state = start(task_states, {state}, task.name);
  task_states[task.state].parent = task.stack.back();
}

void RandomProgram::use_task() {
  if (worker_->task) {
    put(EventKind::task, "", 0, {field_of(Phase::step)});
    set_task_state(*worker_->task, "waiting");
    suspended_.push_back(*std::exchange(worker_->task, std::nullopt));
    return;
  }
  if (suspended_.empty() || (suspended_.size() < 6 && below(4) == 0)) {
    const std::string name = below(2) == 0 ? "job" : "fiber";
    suspended_.push_back(
        {name, ++tasks_, 0, {static_cast<int>(start(zones, {name}, name))}, start(task_states, {"ready"}, name)});
    task_states.back().parent = suspended_.back().stack[0];
    return put(EventKind::task, name, tasks_, {field_of(Phase::ready)});
  }
  Task task = take_out(suspended_, below(suspended_.size()));
  if (task.stack.size() == 1 && below(2) == 0) {
    zones[task.stack[0]].end = task_states[task.state].end = time_;
    put(EventKind::task, task.name, task.id, {field_of(Phase::end)});
  } else if (task_states[task.state].path[0] == "waiting" && below(2) == 0) {
    put(EventKind::task, task.name, task.id, {field_of(Phase::ready)});
    set_task_state(task, "ready");
    suspended_.push_back(std::move(task));
  } else {
    put(EventKind::task, task.name, task.id, {field_of(Phase::begin), ++task.entries, thread_ % 2});
    set_task_state(task, "running");
    worker_->task = std::move(task);
  }
}

void RandomProgram::use_lock() {
  const size_t lock = worker_->lock.value_or(below(is_held_.size()));
  const std::string name = lock == 0 ? "single" : "pair";
  const std::string task = worker_->task ? worker_->task->name : "";
  if (worker_->lock) {
    TrueInterval& interval = lock_states[worker_->lock_state];
    if (interval.path[1] == "wait" && is_held_[lock]) return;
    interval.end = time_;
    if (interval.path[1] == "hold") {
      is_held_[lock] = false;
      worker_->lock.reset();
      return put(EventKind::release, name, lock + 1);
    }
    waits.push_back({innermost(), interval.begin, time_});
    put(own(EventKind::waited), "", static_cast<uint64_t>(time_ - interval.begin));
  }
  const bool must_wait = std::exchange(is_held_[lock], true);
  worker_->lock = lock;
  worker_->lock_state = start(lock_states, {name, must_wait ? "wait" : "hold"}, task);
  put(must_wait ? EventKind::wait : EventKind::acquire, name, lock + 1);
}

void RandomProgram::use_memory() {
  time_ += 3;
  if (!live_blocks_.empty() && below(100) < 48) {
    const size_t block = take_out(live_blocks_, below(live_blocks_.size()));
    blocks[block].freed = time_;
    return put(EventKind::free, "heap", block + 1);
  }
  live_blocks_.push_back(blocks.size());
  blocks.push_back({innermost(), 1 + static_cast<int64_t>(below(5000)), time_});
  put(own(EventKind::allocate), "heap", blocks.size(), {static_cast<uint64_t>(blocks.back().bytes), 1});
}

void RandomProgram::use_span() {
  const bool ends = below(8) < open_spans_.size();
  const size_t span =
      ends ? take_out(open_spans_, below(open_spans_.size())) : start(spans, {below(2) == 0 ? "get" : "put"});
  if (ends) spans[span].end = time_;
  if (!ends) open_spans_.push_back(span);
  put(EventKind::span, spans[span].path[0], span, {field_of(ends ? Phase::end : Phase::begin)});
}

void RandomProgram::use_flow() {
  const uint64_t id = below(5);
  const auto open = open_flows_.extract(id);
  const Phase phase = open.empty() ? Phase::begin : below(2) == 0 ? Phase::step : Phase::end;
  if (!open.empty()) flows.push_back({open.mapped(), time_});
  if (phase != Phase::end) open_flows_[id] = time_;
  put(EventKind::flow, "flow", id, {field_of(phase)});
}

}  // namespace kymo::test
