#include "tests/client/analysis/findings/invented_program.hpp"

#include <random>

#include "common/format/chunk.hpp"

namespace kymo::test {

void InventedProgram::zone(uint32_t thread, const std::string& name, Nanos from, Nanos to) {
  events.begin(thread, name, from);
  events.end(thread, to);
}

void InventedProgram::hold(uint32_t thread, const std::string& lock, Nanos from, Nanos to) {
  events.event(thread, EventKind::acquire, lock, from, 1);
  events.event(thread, EventKind::release, lock, to, 1);
}

void InventedProgram::wait(uint32_t thread, const std::string& lock, Nanos from, Nanos to) {
  events.event(thread, EventKind::wait, lock, from, 1, fields_of({0}));
  events.event(thread, EventKind::waited, "", to, to - from);
  hold(thread, lock, to, to);
}

void InventedProgram::allocate(uint32_t thread, int64_t address, uint64_t bytes, Nanos time) {
  events.event(thread, EventKind::allocate, "heap", time, address, fields_of({bytes, 1}));
}

void InventedProgram::free(uint32_t thread, int64_t address, Nanos time) {
  events.event(thread, EventKind::free, "heap", time, address);
}

void InventedProgram::state(uint32_t thread, RunState run_state, Nanos from, Nanos to, uint32_t core) {
  states_[thread].push_back({run_state, {from, to}, core});
}

void InventedProgram::write_schedules(Nanos end) {
  const uint32_t stream = live.indexer.next_stream();
  Buffer start;
  put_chunk(start, ChunkKind::process, [](Buffer& body) { ProcessRecord{0, 0, 0, "kymo", "here"}.write(body); });
  live.indexer.append(stream, start.written());
  const auto scratch = std::make_unique<BlockWriter>();
  TrackWriter writer(live.indexer, stream, *scratch);
  writer.add_site_budget(size_t{1} << 20U);
  std::map<RunState, uint32_t> sites;
  for (const RunState each : {RunState::running, RunState::preempted, RunState::blocked})
    sites[each] = writer.add_site({.name = name_of_state(each)});
  std::vector<uint32_t> cores;
  for (const uint32_t core : {0U, 1U}) {
    cores.push_back(writer.add_site({.line = stored_reference(core), .name = name_of_core(core)}));
    writer.open({.kind = TrackKind::core, .system_id = core});
  }

  const uint32_t process = writer.open({.kind = TrackKind::process, .system_id = 100, .name = "built"});
  for (uint32_t thread = 0; thread < states_.size(); ++thread) {
    const uint32_t track = writer.open({.kind = TrackKind::schedule,
                                        .process = process,
                                        .system_id = 100 + thread,
                                        .name = "thread " + std::to_string(thread)});
    Nanos time = 0;
    const auto put = [&](RunState run_state, Nanos to, uint32_t core) {
      if (to <= time) return;
      writer.begin(track, sites.at(run_state), time);
      if (run_state == RunState::running) writer.begin(track, cores.at(core), time);
      writer.leave(track, 0, time = to);
    };
    for (const State& each : states_[thread]) {
      put(RunState::blocked, each.range.from, 0);
      put(each.state, each.range.to, each.core);
    }
    put(RunState::blocked, end, 0);
  }
  writer.flush();
  Buffer last;
  put_chunk(last, ChunkKind::end, [&](Buffer& body) { EndRecord{end, Ending::exited}.write(body); });
  live.indexer.append(stream, last.written());
}

Findings InventedProgram::finish(Nanos end) {
  events.finish(end);
  live.catch_up(events.bytes());
  if (std::ranges::any_of(states_, [](const auto& each) { return !each.empty(); })) write_schedules(end);
  live.catch_up(events.bytes());
  return findings_in({});
}

Findings InventedProgram::findings_in(const Scope& scope, bool has_all_threads) {
  Reader reader(live.capture);
  return findings_of(reader, *live.capture.snapshot(), scope, has_all_threads).value();
}

Findings play_game(InventedProgram& program, const GameFaults& faults) {
  std::mt19937 random(7);
  const auto about = [&](Nanos length) {
    return length + static_cast<Nanos>(random() % static_cast<uint64_t>(3 * length / 10));
  };
  const std::string lock = faults.prefix + "table";
  Nanos start = 0;
  for (int frame = 0; frame < 300; ++frame) {
    program.events.frame(0, start);
    Nanos time = start;
    program.events.begin(0, "tick", time);
    for (int actor = 0; actor < 4; ++actor) {
      program.events.begin(0, faults.prefix + "actor " + std::to_string(actor), time, true);
      const int64_t address = 1 + 4 * frame + actor;
      program.allocate(0, address, 4096, time + 1);
      const Nanos length = about(20 * kMicrosecond) + (faults.has_growth && actor == 2 ? frame * kMicrosecond : 0);
      program.zone(0, faults.prefix + "blend", time + 2, time + length);
      if (!faults.has_leak || actor != 1 || frame % 10 != 0) program.free(0, address, time + length);
      program.events.end(0, time += length + kMicrosecond);
    }
    program.state(0, RunState::running, start, time);

    const Nanos hold = faults.has_stall && frame % 100 == 50 ? 30 * kMillisecond : about(50 * kMicrosecond);
    program.events.begin(1, "flush", time - 2);
    program.hold(1, lock, time - 1, time + hold);
    program.events.end(1, time + hold);
    program.state(1, RunState::running, time - 2, time + 10 * kMicrosecond, 1);
    program.events.begin(0, faults.prefix + "intern", time);
    program.wait(0, lock, time, time + hold + 1);
    program.events.end(0, time += hold + 2);
    program.events.end(0, time);
    start = std::max(start + 16 * kMillisecond, time + 1);
    program.zone(0, "vsync", time, start);
  }
  program.events.frame(0, start);
  return program.finish(start);
}

std::string kinds_and_names(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings.list)
    text += std::string(names_of_kind(finding.kind).key) + " " + finding.name + "; ";
  return text;
}

int64_t number_in(const Finding& finding, std::string_view key) {
  for (const auto& [name, number] : finding.numbers) {
    if (name == key) return number;
  }
  throw std::runtime_error("the finding has no number " + std::string(key));
}

std::string text_in(const Finding& finding, std::string_view key) {
  for (const auto& [name, text] : finding.texts) {
    if (name == key) return text;
  }
  throw std::runtime_error("the finding has no text " + std::string(key));
}

}  // namespace kymo::test
