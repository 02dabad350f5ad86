#include "tests/client/derive/tasks/scheduled_program.hpp"

#include "client/analysis/zones/row_walk.hpp"
#include "common/format/chunk.hpp"

namespace kymo::test {
namespace {

constexpr uint32_t kFirstTid = 100;  // also the pid

uint64_t phase_field(Phase phase) {
  return static_cast<uint64_t>(phase);
}

}  // namespace

InventedWatcher::InventedWatcher(Derived& derived, StreamBuilder& program, uint32_t threads)
    : derived_(derived), program_(program), stream_(derived.live.indexer.next_stream()) {
  Buffer chunk;
  put_chunk(chunk, ChunkKind::process, [](Buffer& body) { ProcessRecord{0, 0, 0, "kymo", "here"}.write(body); });
  derived.live.indexer.append(stream_, chunk.written());
  writer_ = std::make_unique<TrackWriter>(derived.live.indexer, stream_, *scratch_);
  writer_->add_site_budget(1000);
  const uint32_t process = writer_->open({.kind = TrackKind::process, .system_id = kFirstTid, .name = "program"});
  for (uint32_t thread = 0; thread < threads; ++thread) {
    TrackRecord record{.kind = TrackKind::schedule, .process = process, .system_id = kFirstTid + thread};
    schedules_.push_back(writer_->open(record));
    record.kind = TrackKind::samples;
    record.event = "cycles";
    samples_.push_back(writer_->open(record));
  }
  links_ = writer_->open({.kind = TrackKind::pools});
}

uint32_t InventedWatcher::site_of(const std::string& name, uint32_t line) {
  uint32_t& site = sites_[name];
  return site != 0 ? site : site = writer_->add_site({.line = line, .name = name});
}

void InventedWatcher::state(uint32_t thread, RunState run_state, Range range, uint32_t core) {
  writer_->begin(schedules_[thread], site_of(std::string(name_of_state(run_state))), range.from);
  if (run_state == RunState::running)
    writer_->begin(schedules_[thread], site_of(name_of_core(core), stored_reference(core)), range.from);
  writer_->leave(schedules_[thread], 0, range.to);
}

void InventedWatcher::sample(uint32_t thread, Nanos time) {
  writer_->begin(samples_[thread], site_of("function"), time);
  for (const std::string_view metric : {kSamplesMetric, kWeightMetric})
    writer_->add(samples_[thread], make_symbol(EventKind::zone_amount, site_of(std::string(metric))), time, 1);
  writer_->count_samples(samples_[thread], 1);
  writer_->leave(samples_[thread], 0, time + 1);
}

void InventedWatcher::wake(uint32_t waker, uint32_t woken, Nanos time, Nanos wait) {
  Buffer text;
  CausalLink{.kind = CausalLink::Kind::wake,
             .from = writer_->index_of(schedules_[waker]),
             .from_time = time,
             .to = writer_->index_of(schedules_[woken]),
             .to_time = time,
             .wait = wait,
             .name = "futex"}
      .write(text);
  writer_->add(links_, make_symbol(EventKind::link), time, 0, as_text(text.written()));
}

void InventedWatcher::finish(Nanos end) {
  writer_->flush();
  Buffer chunk;
  put_chunk(chunk, ChunkKind::end, [&](Buffer& body) { EndRecord{end, Ending::exited}.write(body); });
  derived_.live.indexer.append(stream_, chunk.written());
  derived_.live.catch_up(program_.bytes());
}

void TaskScript::ready(uint32_t thread, const std::string& name, int64_t id, Nanos time) {
  builder.event(thread, EventKind::task, name, time, id, fields_of({phase_field(Phase::ready)}));
}

void TaskScript::enter(uint32_t thread, const std::string& name, int64_t id, Nanos time) {
  builder.event(thread, EventKind::task, name, time, id, fields_of({phase_field(Phase::begin), ++entries[id], 0}));
}

void TaskScript::leave(uint32_t thread, Nanos time) {
  builder.event(thread, EventKind::task, "", time, 0, fields_of({phase_field(Phase::step)}));
}

void TaskScript::destroy(uint32_t thread, const std::string& name, int64_t id, Nanos time) {
  builder.event(thread, EventKind::task, name, time, id, fields_of({phase_field(Phase::end)}));
}

void TaskScript::inside(uint32_t thread, EventKind kind, const std::string& name, Nanos time, int64_t number,
                        std::string_view text) {
  builder.event(thread, kind_of(make_symbol(kind) | kInTask), name, time, number, text);
}

TrackIndex track_of_thread(const Snapshot& snapshot, TrackKind kind, uint32_t thread) {
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind == kind && track.system_id == kFirstTid + thread) return track_index;
  }
  throw std::runtime_error("the thread has no such track");
}

std::vector<Call> all_calls(Reader& reader, const Snapshot& snapshot, TrackKind kind) {
  std::vector<Call> calls;
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind != kind) continue;
    visit_leaves_in(reader, track, {}, WalkOrder::forwards, [&](const NodeRef& ref, const ZoneLeaf& leaf) {
      for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
        for (const Zone& zone : leaf.rows[depth]) {
          if (!zone.inherited) calls.push_back({track_index, follow_zone(reader, track, ref, depth, zone)});
        }
      }
      return true;
    });
  }
  return calls;
}

ScheduledProgram::ScheduledProgram(uint64_t seed, size_t steps) : program(seed, steps), derived(program.builder) {
  constexpr std::array kStates{RunState::running, RunState::running, RunState::running,   RunState::running,
                               RunState::running, RunState::blocked, RunState::preempted, RunState::none};
  std::mt19937_64 random(seed);
  InventedWatcher watcher(derived, program.builder, kScheduledThreads);
  for (uint32_t thread = 0; thread < kScheduledThreads; ++thread) {
    for (Nanos time = 0; time < program.end;) {
      const Range range{time, std::min(time + 1 + static_cast<Nanos>(random() % 80'000), program.end)};
      const TrueState state{range, kStates[random() % kStates.size()], static_cast<uint32_t>(random() % 2)};
      if (state.state != RunState::none) watcher.state(thread, state.state, range, state.core);
      states[thread].push_back(state);
      time = range.to;
    }
    for (Nanos time = 0; (time += 1 + static_cast<Nanos>(random() % 50'000)) < program.end;)
      watcher.sample(thread, samples[thread].emplace_back(time));
  }
  states.back().push_back({{0, program.end}});
  watcher.finish(program.end);
  snapshot = derived.snapshot();

  for (const TrueInterval& state : program.task_states) task_states[root_of(state.parent)].push_back(&state);
  std::map<std::tuple<Nanos, Nanos, size_t, std::string>, int> by_place;
  for (int index = 0; index < std::ssize(program.zones); ++index) {
    const TrueInterval& zone = program.zones[index];
    callees[zone.parent].push_back(index);
    if (!zone.task.empty()) by_place[{zone.begin, range_of(zone).to, zone.path.size() - 1, zone.path.back()}] = index;
  }
  const Dictionary& dictionary = derived.reader.dictionary();
  for (const Call& call : all_calls(derived.reader, *snapshot, TrackKind::task)) {
    const FoundZone& zone = call.zone;
    if (zone.begin != zone.end)
      calls.emplace_back(
          call, by_place.at({zone.begin, zone.end, zone.depth, dictionary.text(dictionary.label(zone.label).name)}));
  }
}

Range ScheduledProgram::range_of(const TrueInterval& interval) const {
  return {interval.begin, std::min(interval.end, program.end)};
}

int ScheduledProgram::root_of(int zone) const {
  while (program.zones[zone].parent >= 0) zone = program.zones[zone].parent;
  return zone;
}

std::vector<std::pair<uint32_t, Range>> ScheduledProgram::runs_in(int zone) const {
  const Range whole = range_of(program.zones[zone]);
  std::vector<std::pair<uint32_t, Range>> runs;
  for (const TrueInterval* state : task_states.at(root_of(zone))) {
    const Range part{std::max(whole.from, state->begin), std::min(whole.to, state->end)};
    if (part.from < part.to && state->path[0] == "running") runs.emplace_back(state->thread, part);
  }
  return runs;
}

ScheduledProgram::TrueTimes ScheduledProgram::times_of(int zone) const {
  TrueTimes times;
  for (const TrueInterval* state : task_states.at(root_of(zone))) {
    const Nanos time = range_of(program.zones[zone]).overlap(state->begin, state->end);
    if (state->path[0] != "running") (state->path[0] == "ready" ? times.ready : times.waiting) += time;
  }
  for (const auto& [thread, run] : runs_in(zone)) {
    times.self += run.to - run.from;
    const Nanos from = run.from;
    for (auto state =
             std::ranges::partition_point(states[thread], [&](const TrueState& each) { return each.range.to <= from; });
         state != states[thread].end() && state->range.from < run.to; ++state) {
      const Nanos time = run.overlap(state->range.from, state->range.to);
      if (state->state == RunState::running) times.running += time;
      if (state->state == RunState::running && state->core == 1) times.on_core_1 += time;
      if (state->state == RunState::preempted) times.preempted += time;
      if (state->state == RunState::blocked) times.blocked += time;
      if (state->state == RunState::none) times.unknown += time;
    }
    if (!callees.contains(zone)) continue;
    for (const int callee : callees.at(zone))
      times.self -= run.overlap(program.zones[callee].begin, program.zones[callee].end);
  }
  return times;
}

}  // namespace kymo::test
