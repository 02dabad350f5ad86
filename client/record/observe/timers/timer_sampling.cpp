#include "client/record/observe/timers/timer_sampling.hpp"

#include "server/observe/sources/module.hpp"

namespace kymo::record {

void TimerSampling::drain(Callback<const sources::Record&> visit) {
  with_fresh_code_.clear();
  rings_.drain(visit);
}

uint32_t TimerSampling::timer_code(uint32_t pid) const {
  const bool is_used =
      rings_.samples() == (has_events_ ? sources::TimerSamples::in_kernel : sources::TimerSamples::all);
  return is_used && rings_.clock_of(pid) == TimerRings::Clock::total ? Observation::kTimer : 0;
}

/// Observes what perf events would have said before a sample or a routine's edge.
void TimerSampling::take_polled(const sources::Record& record, uint32_t totals_code) {
  const Observation& seen = record.observation;
  if (!process_tree_.has_thread(seen.pid, seen.thread))
    sources::observe_thread(static_cast<int>(seen.pid), static_cast<int>(seen.thread), 0, seen.time, observe_);
  // The thread has ended before /proc could be read.
  if (!process_tree_.has_thread(seen.pid, seen.thread))
    observe_({Observed::found, seen.time, seen.pid, seen.thread, kNoCore, 0, 0, process_tree_.name_of(seen.pid)});

  if (seen.kind == Observed::routine || seen.kind == Observed::routine_end) {
    const uint32_t code = totals_code | Observation::kFromBirth | Observation::kRunning;
    observe_({Observed::cpu_time, seen.time, seen.pid, seen.thread, kNoCore, code, seen.number});
  }
  if (seen.kind == Observed::routine_end) ends_[seen.thread] = seen.time;
  if (!with_fresh_code_.contains(seen.pid) && stacks_.has_unknown_code(record)) {
    with_fresh_code_.insert(seen.pid);
    process_tree_.poll_mappings(seen.pid, seen.time, observe_);
    process_tree_.read_jit_maps(seen.time, observe_);
  }
}

void TimerSampling::take(const sources::Record& record, uint32_t totals_code) {
  const Observation& seen = record.observation;
  if (seen.kind == Observed::named && !has_events_) {
    process_tree_.adopt(seen.pid);
    return observe_(seen);
  }
  if (seen.kind == Observed::named || !process_tree_.has(seen.pid)) return;
  if (seen.kind == Observed::mapping) return process_tree_.add_code(seen.pid, record.code(), seen.time, observe_);
  if (seen.kind == Observed::command) return observe_(seen);
  if (seen.kind == Observed::jit) return process_tree_.own_jit_map(seen.pid);

  // Perf events may have failed after the library had been told what they would sample.
  const bool has_all = rings_.samples() == sources::TimerSamples::all;
  if (!has_events_ && !has_all) return;
  if (!has_events_) take_polled(record, totals_code);
  if (!process_tree_.has_thread(seen.pid, seen.thread)) return;
  sources::Record taken = record;
  if (seen.kind == Observed::routine) taken.observation.code = timer_code(seen.pid);
  stacks_.unwind(taken, observe_);
  if (seen.kind == Observed::crash) rings_.stop(seen.pid);
}

void TimerSampling::tidy(Nanos time) {
  constexpr Nanos kLeastInterval = 25 * kMillisecond;
  rings_.keep_only(time, [&](uint32_t pid) { return process_tree_.has(pid); });
  if (time < next_detection_) return;
  const Nanos start = now();
  rings_.detect_io_uring();
  next_detection_ = start + std::max(kLeastInterval, 10 * (now() - start));
}

std::optional<Nanos> TimerSampling::take_end(uint32_t thread) {
  const auto end = ends_.extract(thread);
  return end ? std::optional(end.mapped()) : std::nullopt;
}

}  // namespace kymo::record
