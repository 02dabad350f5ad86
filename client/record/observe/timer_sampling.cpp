#include "client/record/observe/timer_sampling.hpp"

#include "server/observe/sources/module.hpp"

namespace kymo::record {

void TimerSampling::take_record(const sources::Record& record, Nanos time) {
  const Observation& seen = record.observation;
  const auto pid = static_cast<int>(seen.pid);
  if (seen.kind == Observed::named) {
    process_tree_.adopt(seen.pid);
    return observe_(seen);
  }
  if (seen.kind == Observed::mapping) return process_tree_.add_code(seen.pid, record.code(), seen.time, observe_);
  if (!process_tree_.has(seen.pid)) return;
  if (!process_tree_.has_thread(seen.pid, seen.thread))
    sources::observe_thread(pid, static_cast<int>(seen.thread), 0, seen.time, observe_);
  // The thread has ended before /proc could be read.
  if (!process_tree_.has_thread(seen.pid, seen.thread))
    observe_({Observed::found, seen.time, seen.pid, seen.thread, kNoCore, 0, 0, process_tree_.name_of(seen.pid)});

  sources::Record sample = record;
  sample.observation.number =
      accounts_.take_sample(seen.thread, seen.number, rings_.clock_of(seen.pid) == TimerRings::Clock::total);
  if (!with_fresh_code_.contains(seen.pid) && stacks_.has_unknown_code(sample)) {
    with_fresh_code_.insert(seen.pid);
    process_tree_.poll_mappings(seen.pid, time, observe_);
    process_tree_.read_jit_maps(time, observe_);
  }
  stacks_.unwind(sample, observe_);
}

void TimerSampling::drain(Nanos time) {
  with_fresh_code_.clear();
  rings_.drain([&](const sources::Record& record) { take_record(record, time); });
}

void TimerSampling::poll(Nanos time, bool is_last) {
  // A timer that counts all CPU time misses none, but its signal waits for the end of a system call, and for a tick
  // that finds the thread running. A timer that counts user time has a tick's worth of noise.
  constexpr Nanos kTotalClockTolerance = 250 * kMillisecond;
  constexpr Nanos kUserClockTolerance = 20 * kMillisecond;
  if (is_stopped_) return;
  rings_.keep_only([&](uint32_t pid) { return process_tree_.has(pid); });
  const std::vector<std::pair<int, int>> threads = process_tree_.threads();
  for (const auto& [pid, thread] : threads) accounts_.read(pid, thread);
  drain(time);
  for (const auto& [pid, thread] : threads) {
    const TimerRings::Clock clock = is_last ? TimerRings::Clock::none : rings_.clock_of(pid);
    const Nanos tolerance = clock == TimerRings::Clock::total  ? kTotalClockTolerance
                            : clock == TimerRings::Clock::user ? kUserClockTolerance
                                                               : 0;
    accounts_.settle(thread, tolerance, time, observe_);
  }
  rings_.detect_io_uring();
}

void TimerSampling::stop() {
  is_stopped_ = true;
  rings_.stop();
  accounts_ = {kSecond, 0};
}

}  // namespace kymo::record
