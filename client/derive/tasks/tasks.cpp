#include "client/derive/tasks/tasks.hpp"

#include "client/derive/shedding.hpp"

namespace kymo::derive {
namespace {

constexpr Symbol kEnd = make_symbol(EventKind::end);
constexpr size_t kDeepest = 4096;
constexpr size_t kMostEvicted = size_t{1} << 21U;

}  // namespace

Tasks::Task* Tasks::task_on(TrackIndex thread) const {
  const auto found = carriers_.find(thread);
  return found != carriers_.end() ? found->second.task : nullptr;
}

TrackIndex Tasks::context_of(TrackIndex thread) const {
  const Task* task = task_on(thread);
  return task != nullptr ? task->row.index : thread;
}

uint32_t Tasks::path_in(TrackIndex thread) {
  Task* task = task_on(thread);
  if (task == nullptr) return traces_.outside();
  uint32_t path = 0;
  for (OpenZone& zone : std::span(task->stack).first(std::min(task->stack.size(), Traces::kDeepest)))
    path = zone.path != 0 ? zone.path : zone.path = traces_.inside(path, zone.label);
  return path;
}

std::optional<Tasks::Task> Tasks::create(const Step& step) {
  const NameId name = context_.name_of(step);
  OverlapRows& rows = names_[name].rows;
  std::optional<uint32_t> number = rows.claim(context_, TrackKind::task, context_.text(name), step.time);
  if (!number && evict(names_[name], step.time))
    number = rows.claim(context_, TrackKind::task, context_.text(name), step.time);
  if (!number) return std::nullopt;
  Task task{name, *number, rows[*number]};
  task.stack.push_back({{make_symbol(EventKind::begin, site_of(step.symbol)), step.label}});
  context_.writer.begin(task.row.track, site_of(step.symbol), step.time);
  context_.writer.add(task.row.track, make_symbol(EventKind::zone_number), step.time, step.number);
  return task;
}

bool Tasks::evict(TaskGroup& group, Nanos time) {
  const auto id = std::ranges::find_if(group.by_last_run,
                                       [&](uint64_t each) { return tasks_.at(each).state != RunState::running; });
  if (id == group.by_last_run.end()) return false;
  context_.note_limit(
      "more tasks named '{}' exist at once than have rows (16,384); is a destroy missing? Those that "
      "have not run for longest give up their rows: their open zones are unfinished, and their time "
      "until they next run is left out",
      context_.text(tasks_.at(*id).name));
  context_.is_partial = true;
  set_aside(*id, time);
  return true;
}

void Tasks::cut_rows(const Task& task, Nanos time) {
  book_queue_time(task, time);
  context_.write_attributes(0, task.attributes);
  for (const uint32_t track : {task.row.track, task.row.states}) context_.writer.cut(track, time);
  names_[task.name].rows.give_back(task.number);
}

void Tasks::set_aside(uint64_t id, Nanos time) {
  const Task task = std::move(tasks_.extract(id).mapped());
  cut_rows(task, time);
  names_[task.name].by_last_run.erase(task.order);
  if (evicted_.size() == kMostEvicted) shed_oldest(evicted_, [](uint64_t, const Evicted&) {});
  evicted_[id] = {time};
}

void Tasks::cut(TrackIndex thread, Nanos time) {
  const auto found = carriers_.find(thread);
  if (found == carriers_.end() || found->second.task == nullptr) return;
  Carrier& carrier = found->second;
  const Task& task = *std::exchange(carrier.task, nullptr);
  carrier.track.cut(context_, time);
  carrier.stand_in ? cut_rows(task, time) : set_aside(*task.order, time);
  carrier.stand_in.reset();
}

void Tasks::cut_all(Nanos time) {
  for (const auto& [thread, carrier] : carriers_) cut(thread, time);
  while (!tasks_.empty()) set_aside(tasks_.begin()->first, time);
}

Tasks::Task* Tasks::add(const Step& step) {
  std::optional<Task> created = create(step);
  if (!created) return nullptr;
  Task& task = tasks_.emplace(step.key(), std::move(*created)).first->second;
  std::list<uint64_t>& order = names_[task.name].by_last_run;
  task.order = order.insert(order.end(), step.key());
  task.has_returned = evicted_.erase(step.key()) != 0;
  if (task.has_returned) {
    if (returned_site_ == 0) returned_site_ = context_.writer.add_site({.name = name_of_state(RunState::returned)});
    context_.writer.begin(task.row.states, returned_site_, step.time);
    context_.writer.leave(task.row.states, 0, step.time);
  }
  return &task;
}

void Tasks::destroy(Task& task, const Step& step) {
  if (task.stack.size() > 1) context_.suspect(Problem::begin_without_end, step);
  book_queue_time(task, step.time);
  context_.writer.leave(task.row.track, 1, step.time);
  context_.write_attributes(task.row.track, std::exchange(task.attributes, {}));
  context_.writer.add(task.row.track, task.has_returned ? make_symbol(EventKind::cut) : kEnd, step.time);
  context_.writer.leave(task.row.states, 0, step.time);
  names_[task.name].rows.give_back(task.number);
}

void Tasks::book_queue_time(const Task& task, Nanos time) {
  if (task.state_site == 0 || !is_queued(task.state) || time <= task.state_begin) return;
  context_.writer.add(task.row.track, make_symbol(EventKind::zone_amount, task.state_site), time,
                      time - task.state_begin);
}

void Tasks::set_state(Task& task, RunState state, Nanos time) {
  const uint32_t line = state == RunState::running ? stored_reference(task.thread) : 0;
  uint32_t& site = state_sites_[{state, line}];
  if (site == 0) site = context_.writer.add_site({.line = line, .name = name_of_state(state)});
  book_queue_time(task, time);
  task.state_site = site;
  task.state_begin = std::max(task.state_begin, time);
  context_.writer.leave(task.row.states, 0, time);
  context_.writer.begin(task.row.states, site, time);
  if (std::exchange(task.state, state) != RunState::waiting || state != RunState::ready) task.since = time;
}

void Tasks::leave(Carrier& carrier, Nanos time) {
  Task* task = std::exchange(carrier.task, nullptr);
  if (task == nullptr) return;
  carrier.track.end(context_, 0, time);
  if (!carrier.stand_in)
    return set_state(*task, std::exchange(task->is_ready_again, false) ? RunState::ready : RunState::waiting, time);
  task->stack.resize(1);
  destroy(*task, {time});
  carrier.stand_in.reset();
}

void Tasks::enter(Task& task, const Step& step) {
  TrackWriter& writer = context_.writer;
  Carrier& carrier = carriers_[step.thread];
  carrier.track.enter(context_, step, task.row.track, task.stack[0]);
  for (size_t depth = 1; depth < task.stack.size(); ++depth) {
    if (!carrier.track.reopen(context_, depth, task.stack[depth], step.time)) break;
  }
  carrier.task = &task;
  task.thread = step.thread;
  if (std::optional<CausalLink> link = std::exchange(task.waking, std::nullopt)) {
    link->to_time = step.time;
    link->wait = std::max<Nanos>(step.time - task.since, 0);
    context_.link(*link);
  }
  set_state(task, RunState::running, step.time);
  if (step.fields[2] >= kMaxCores) return;
  const auto core = static_cast<uint32_t>(step.fields[2]);
  uint32_t& site = core_sites_[core];
  if (site == 0) {
    site = writer.add_site({.line = stored_reference(core), .name = name_of_core(core)});
    context_.open({.kind = TrackKind::first_task, .system_id = core, .start = step.time});
  }
  writer.begin(task.row.states, site, step.time);
}

void Tasks::enter_unknown(const Step& step) {
  constexpr std::string_view kName = "(unknown task)";
  if (unknown_site_ == 0) unknown_site_ = context_.writer.add_site({.name = kName});
  Step entry{step.time, make_symbol(EventKind::task, unknown_site_),
             context_.writer.dictionary().with_name(kNoLabel, kName), step.thread};
  entry.fields[2] = kMaxCores;
  std::optional<Task>& unknown = carriers_[step.thread].stand_in;
  unknown = create(entry);
  if (unknown) enter(*unknown, entry);
}

void Tasks::make_ready(Task& task, const Step& step) {
  if (task.state == RunState::running) task.is_ready_again = true;
  if (task.state != RunState::waiting) return;
  if (task.entries != 0)
    task.waking = {.kind = CausalLink::Kind::wake,
                   .from = context_of(step.thread),
                   .from_time = step.time,
                   .to = task.row.index,
                   .name = context_.text(task.name)};
  set_state(task, RunState::ready, step.time);
}

bool Tasks::take(const Step& step, RepairPolicy policy) {
  const Phase phase = step.phase();
  if (phase == Phase::step) forget(step.thread, step.time, false);
  if (phase == Phase::step || phase > Phase::ready) return true;
  const auto found = tasks_.find(step.key());
  const auto entries = static_cast<uint32_t>(step.fields[1]);
  const bool is_known = found != tasks_.end();
  if (!is_known && phase == Phase::end && evicted_.erase(step.key()) != 0) return true;
  const bool runs = is_known && found->second.state == RunState::running;
  const bool is_early =
      phase == Phase::end ? runs || !is_known : !is_known || runs || entries != found->second.entries + 1;
  if (phase != Phase::ready && is_early && policy == RepairPolicy::may_wait) return false;
  if (phase == Phase::begin && !(runs && found->second.thread == step.thread)) forget(step.thread, step.time, false);

  Task* const known = is_known ? &found->second : phase != Phase::end ? add(step) : nullptr;
  if (known == nullptr) return true;
  Task& task = *known;
  std::list<uint64_t>& order = names_[task.name].by_last_run;
  order.splice(order.end(), order, task.order);
  if (phase == Phase::ready) {
    make_ready(task, step);
  } else if (phase == Phase::end) {
    if (runs) forget(task.thread, step.time, false);
    destroy(task, step);
    order.erase(task.order);
    tasks_.erase(found);
  } else if (!runs) {
    enter(task, step);
    task.entries = entries;
  } else {
    context_.suspect(Problem::task_entered_twice, step);
    task.entries = entries;
    // Two threads' zones would not nest, so this thread's zones get a row of their own.
    std::optional<Task>& other = carriers_[step.thread].stand_in;
    if (task.thread != step.thread) other = create(step);
    if (other) enter(*other, step);
  }
  return true;
}

bool Tasks::take_attribute(const Step& step, RepairPolicy policy) {
  const AttributeRecord record = AttributeRecord::read(step.words());
  const auto found = tasks_.find(record.owner);
  if (found == tasks_.end()) {
    if (policy == RepairPolicy::may_wait) return false;
    context_.suspect(Problem::detail_without_zone, step);
  } else if (Task& task = found->second; task.stack.size() == 1) {
    context_.writer.add_attribute(task.row.track, site_of(step.symbol), record.value);
  } else {
    context_.keep_attribute(step, task.attributes);
  }
  return true;
}

void Tasks::forget(TrackIndex thread, Nanos time, bool has_ended) {
  const auto found = carriers_.find(thread);
  if (found == carriers_.end()) return;
  leave(found->second, time);
  if (!has_ended) return;
  found->second.track.close(context_, time);
  carriers_.erase(found);
}

void Tasks::begin_zone(Carrier& carrier, const Step& step) {
  Task& task = *carrier.task;
  if (task.stack.size() == kDeepest) {
    if (task.skipped_depth++ != 0) return;
    context_.note_limit("the zone '{}' is nested too deeply in its task", context_.text(context_.name_of(step)));
    return context_.repair(Problem::too_deep, step);
  }
  const Symbol begin = make_symbol(step.kind(), site_of(step.symbol));
  context_.writer.add(task.row.track, begin, step.time, step.number, step.words());
  carrier.track.begin(context_, task.stack.size(), begin, step.words(), step.time);
  const bool is_scope = (step.symbol & kOfScope) != 0;
  task.stack.push_back(
      {{begin, step.label}, is_scope ? make_symbol(EventKind::end, site_of(step.symbol)) | kOfScope : kEnd});
}

void Tasks::end_zone(Carrier& carrier, const Step& step) {
  Task& task = *carrier.task;
  if (task.skipped_depth != 0) {
    --task.skipped_depth;
    return;
  }
  const Symbol end = step.symbol & ~Symbol{kInTask};
  size_t depth = task.stack.size() - 1;
  // KYMO_END cannot end a zone that lies outside an open scoped zone.
  while (depth != 0 && task.stack[depth].end != end) depth = end != kEnd ? depth - 1 : 0;
  if (depth == 0) return context_.suspect(Problem::end_without_begin, step);
  if (depth + 1 != task.stack.size()) context_.suspect(Problem::begin_without_end, step);
  task.stack.resize(depth);
  context_.writer.leave(task.row.track, static_cast<uint32_t>(depth), step.time);
  if (depth == 1) context_.write_attributes(task.row.track, std::exchange(task.attributes, {}));
  carrier.track.end(context_, depth, step.time);
}

void Tasks::take_inside(const Step& step) {
  const EventKind kind = step.kind();
  if (task_on(step.thread) == nullptr && kind != EventKind::end) enter_unknown(step);
  const auto found = carriers_.find(step.thread);
  if (found == carriers_.end() || found->second.task == nullptr) return;
  Carrier& carrier = found->second;
  if (kind == EventKind::end) return end_zone(carrier, step);
  if (kind == EventKind::begin || kind == EventKind::begin_named) return begin_zone(carrier, step);
  Task* task = carrier.task;
  if (kind == EventKind::zone_color) {
    task->stack.back().color = static_cast<uint32_t>(step.number);
    carrier.track.set_color(context_, task->stack.size() - 1, task->stack.back().color, step.time);
  }
  std::array<uint8_t, 2 * kMaxVarintBytes> sizes{};
  ByteWriter out(sizes);
  for (size_t field = 0; kind == EventKind::allocate && field < 2; ++field) out.put_uint(step.fields[field]);
  context_.writer.add(task->row.track, make_symbol(kind, site_of(step.symbol)), step.time,
                      kind == EventKind::allocate ? 0 : step.number,
                      kind == EventKind::allocate ? as_text(out.written()) : step.words());
}

}  // namespace kymo::derive
