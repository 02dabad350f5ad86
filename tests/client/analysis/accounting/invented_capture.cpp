#include "tests/client/analysis/accounting/invented_capture.hpp"

#include "client/capture/model/sample_frames.hpp"
#include "common/format/chunk.hpp"
#include "tests/support/sum_rule.hpp"

namespace kymo::test {

InventedCapture::InventedCapture(StreamBuilder* program) {
  constexpr size_t kSiteBudget = 1 << 20;
  program_.put_bytes(program != nullptr ? program->bytes() : bytes_of(Preamble{}));
  live_.catch_up(program_.written());
  stream_ = live_.indexer.next_stream();
  Buffer chunk;
  put_chunk(chunk, ChunkKind::process, [](Buffer& body) {
    ProcessRecord{0, 0, 0, "kymo", "private-host"}.write(body);
  });
  live_.indexer.append(stream_, chunk.written());
  writer_ = std::make_unique<TrackWriter>(live_.indexer, stream_, *scratch_);
  writer_->add_site_budget(kSiteBudget);
}

uint32_t InventedCapture::add_process(uint32_t pid, const std::string& name, const Words& command, uint32_t parent_pid,
                                      const std::string& title) {
  const uint32_t track = writer_->open({.kind = TrackKind::process, .system_id = pid, .name = name});
  std::string arguments;
  for (const std::string& argument : command) arguments += argument + '\0';
  writer_->describe_process(track, parent_pid, arguments, title);
  return track;
}

InventedCapture::Thread InventedCapture::add_thread(uint32_t process, uint32_t tid, const std::string& name,
                                                    Nanos start, const std::string& event) {
  TrackRecord record{.kind = TrackKind::schedule, .process = process, .system_id = tid, .start = start, .name = name};
  Thread thread{writer_->open(record)};
  if (event.empty()) return thread;
  record.kind = TrackKind::samples;
  record.event = event;
  record.unit = "ns";
  record.is_accounted = true;
  thread.samples = writer_->open(record);
  return thread;
}

uint32_t InventedCapture::site_of(const std::string& name) {
  uint32_t& site = sites_[name];
  if (site != 0) return site;
  SiteRecord record{.name = name};
  if (name.starts_with("k:")) {
    record.name = record.function = record.name.substr(2);
    record.module = kKernelModule;
  } else if (name == name_of_core(0)) {
    record.line = stored_reference(0);
  } else if (!name.starts_with('[') && name != kSamplesMetric && name != kWeightMetric) {
    record = {0, 1, 0, name, name, "/srv/private/main.c", {}, "? /srv/private/program"};
  }
  return site = writer_->add_site(record);
}

void InventedCapture::state(Thread thread, RunState run_state, Nanos from, Nanos to) {
  writer_->begin(thread.schedule, site_of(std::string(name_of_state(run_state))), from);
  if (run_state == RunState::running) writer_->begin(thread.schedule, site_of(name_of_core(0)), from);
  writer_->leave(thread.schedule, 0, to);
}

void InventedCapture::sample(Thread thread, const Words& stack, Nanos from, Nanos to) {
  for (const std::string& frame : stack) writer_->begin(thread.samples, site_of(frame), from);
  for (Nanos time = from; time < to; time += kMs) {
    for (const auto& [metric, value] : {std::pair{kSamplesMetric, Nanos{1}}, {kWeightMetric, kMs}})
      writer_->add(thread.samples, make_symbol(EventKind::zone_amount, site_of(std::string(metric))), time, value);
    writer_->count_samples(thread.samples, 1);
  }
  writer_->leave(thread.samples, 0, to);
}

void InventedCapture::spend(Thread thread, RunState run_state, const Words& stack, Nanos from, Nanos to) {
  state(thread, run_state, from, to);
  sample(thread, stack, from, to);
}

std::string InventedCapture::save(Nanos end, const std::string& path, bool breaks_rule) {
  writer_->flush();
  Buffer chunk;
  put_chunk(chunk, ChunkKind::end, [&](Buffer& body) { EndRecord{end, Ending::exited}.write(body); });
  live_.indexer.append(stream_, chunk.written());
  live_.catch_up(program_.written());
  live_.save(path);
  if (!breaks_rule) check_sum_rule(path);
  return path;
}

std::string save_late_join(const std::string& path) {
  StreamBuilder program(1);
  for (const Nanos start : {0 * kMs, 200 * kMs, 400 * kMs}) {
    program.begin(0, "work", start);
    if (start == 400 * kMs) {
      program.begin(0, "inner", start);
      program.end(0, start + 50 * kMs);
    }
    program.end(0, start + 100 * kMs);
  }
  program.finish(600 * kMs);
  InventedCapture capture(&program);
  const InventedCapture::Thread thread = capture.add_thread(capture.add_process(100, "late"), 100, "main", 250 * kMs);
  capture.state(thread, RunState::running, 250 * kMs, 460 * kMs);
  capture.state(thread, RunState::blocked, 460 * kMs, 480 * kMs);
  capture.state(thread, RunState::woken, 480 * kMs, 500 * kMs);
  capture.state(thread, RunState::running, 500 * kMs, 600 * kMs);
  return capture.save(600 * kMs, path);
}

std::string save_server(const std::string& path) {
  using enum RunState;
  InventedCapture capture;
  const uint32_t process = capture.add_process(100, "server", {"/srv/private/program", "--password=hunter2"}, 1);
  const InventedCapture::Thread worker = capture.add_thread(process, 100, "worker", 0, "wall-clock");
  capture.spend(worker, running, {"main", "compute"}, 0, 300 * kMs);
  capture.spend(worker, running, {"main", "flush", "k:vfs_write", "k:copy_page"}, 300 * kMs, 700 * kMs);
  capture.spend(worker, running, {"[unsampled]"}, 700 * kMs, 800 * kMs);
  capture.spend(worker, preempted, {"main", "[runnable]"}, 800 * kMs, 850 * kMs);
  capture.spend(worker, blocked, {"main", "load", name_of_wait("read", "/srv/private/data")}, 850 * kMs, kSecond);
  for (uint32_t tid = 101; tid <= 103; ++tid)
    capture.spend(capture.add_thread(process, tid, "pool", 0, "wall-clock"), blocked,
                  {"wait_for_job", name_of_wait("futex", "")}, 0, kSecond);
  return capture.save(kSecond, path);
}

std::string save_build(const std::string& path, const std::string& secret) {
  InventedCapture capture;
  const auto add = [&](uint32_t pid, const std::string& name, const Words& command, uint32_t parent, Nanos cpu_time,
                       const std::string& title = {}) {
    const InventedCapture::Thread thread =
        capture.add_thread(capture.add_process(pid, name, command, parent, title), pid, name, 0, "cpu-clock");
    capture.spend(thread, RunState::running, {"main", "in_" + std::to_string(pid)}, 0, cpu_time);
    capture.state(thread, RunState::blocked, cpu_time, kSecond);
  };
  add(10, "make", {"make", "-j2"}, 1, 10 * kMs);
  add(11, "cc1", {"/usr/lib/cc1", secret, "src/alpha.c", "-o", "/tmp/ccA.s"}, 10, 100 * kMs);
  add(12, "cc1", {"/usr/lib/cc1", secret, "src/beta.c", "-o", "/tmp/ccB.s"}, 10, 300 * kMs);
  add(20, "postgres", {"postgres", "-D", "data"}, 1, 20 * kMs);
  add(21, "postgres", {"postgres", "-D", "data"}, 20, 200 * kMs, "postgres: checkpointer");
  return capture.save(kSecond, path);
}

}  // namespace kymo::test
