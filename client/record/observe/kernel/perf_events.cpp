#include "client/record/observe/kernel/perf_events.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "client/record/observe/kernel/seccomp_trial.hpp"

namespace kymo::record {
namespace {

/// The size to try first for each core's ring. It is halved until the user may lock that much.
size_t ring_bytes(size_t for_all, size_t least, size_t most) {
  return std::clamp(std::bit_floor(for_all / sources::online_cores().count()), least, most);
}

}  // namespace

int try_perf_events() {
  const auto open_one = [] {
    const int own[] = {gettid()};
    return sources::EventSet().attach(sources::event_for(Counter::cpu_clock), {own, false, true});
  };
  return survives_seccomp(open_one) ? open_one() : EPERM;
}

void PerfEvents::watch_system(Observe observe) {
  const size_t bytes = ring_bytes(32U << 20U, 128U << 10U, 2U << 20U);
  const int error = kernel.watch_machine(bytes);
  has_machine = error == 0;
  if (!has_machine)
    return sources::note_refusal(observe, Observation::kWarning, "--system records only the program", error, true);
  interrupts = Interrupts::find();
  if (interrupts.ids().empty()) {
    observe_note(observe, Observation::kWarning,
                 "interrupts are not recorded: /sys/kernel/tracing cannot be read; root can");
  } else if (const int traced = kernel.trace(interrupts.ids(), bytes)) {
    observe_note(observe, Observation::kWarning,
                 "interrupts are not recorded (%s): they need kernel.perf_event_paranoid -1, or CAP_PERFMON",
                 std::strerror(traced));
  }
}

void PerfEvents::start_sampling(const WatchPlan& plan, const sources::Subject& subject, Observe observe) {
  const ObserveOptions& options = plan.observe_options;
  const bool sees_kernel = refusal == 0 && sources::may_sample_kernel();
  // Reading the names at the first sample could let the rings overflow.
  if (sees_kernel && !(plan.expects_kymo && plan.samples_only_without_kymo)) kernel.functions.load();
  const size_t bytes = ring_bytes((32U << 20U) / std::max(std::popcount(options.counters), 1), 256U << 10U, 4U << 20U);
  for (size_t index = 0; index < kCounterNames.size(); ++index) {
    const auto counter = static_cast<Counter>(index);
    if ((options.counters & bit_of(counter)) == 0) continue;
    const int error =
        refusal != 0 ? refusal : kernel.sample(subject, counter, options.rate, sources::Kernel::Stacks::copied, bytes);
    const bool is_clock = counter == Counter::cpu_clock;
    if (is_clock)
      sample_source = error != 0    ? Observation::kSamplesTimed
                      : sees_kernel ? Observation::kSamplesAll
                                    : Observation::kSamplesUser;
    if (error == 0) continue;
    const std::string what = !is_clock ? fmt::format("{} is not sampled", kCounterNames[index])
                             : plan.timer_rings.samples == sources::TimerSamples::all
                                 ? "samples come from a timer"
                                 : "CPU time is counted, but as [unsampled] or [kernel]" + plan.why_no_timer;
    sources::note_refusal(observe, Observation::kWarning, what.c_str(), error);
  }
  if (sample_source == Observation::kSamplesUser && !plan.why_no_timer.empty())
    observe_note(observe, 0,
                 "time in the kernel is one row, [kernel]%s; root, CAP_PERFMON or kernel.perf_event_paranoid 1 shows "
                 "the functions that cause it",
                 plan.why_no_timer.c_str());
}

void PerfEvents::open(const WatchPlan& plan, const sources::Subject& subject, Observe observe,
                      Observe observe_sampling) {
  const bool is_sampling = plan.observe_options.rate != 0;
  const bool needs_threads = plan.has_scheduling || plan.has_system || is_sampling;
  refusal = plan.refusal;
  if (plan.has_system) watch_system(observe);
  if (refusal == 0 && is_sampling) refusal = kernel.reserve_thread_rings(subject);
  if (is_sampling) start_sampling(plan, subject, observe_sampling);
  if (refusal == 0 && needs_threads)
    refusal = kernel.watch_threads(subject, ring_bytes(4U << 20U, 64U << 10U, 512U << 10U));
  has_threads = refusal == 0 && needs_threads;
  if (refusal != 0 && plan.has_scheduling)
    sources::note_refusal(observe, Observation::kWarning, "scheduling is approximate", refusal);
  if (!has_threads && sample_source != 0) sample_source = Observation::kSamplesTimed | Observation::kPolled;
  if (has_threads && (plan.has_scheduling || plan.observe_options.wall) && sources::may_sample_kernel() &&
      !wakeups.start(kernel, subject, ring_bytes(16U << 20U, 256U << 10U, 2U << 20U)))
    observe_note(observe, 0,
                 "wake-ups are not recorded, so blocked time includes the wait for a core: they need root outside a "
                 "PID namespace");
}

void PerfEvents::check_online_cores(Observe observe) {
  const sources::CoreSet added = sources::online_cores() & ~known_cores_;
  known_cores_ |= added;
  if (has_threads && added.any())
    observe_note(observe, Observation::kWarning,
                 "what runs on the cores that came online during the recording is not observed");
}

}  // namespace kymo::record
