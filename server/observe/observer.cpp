#include "server/observe/observer.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "server/observe/sources/module.hpp"
#include "server/observe/sources/sample_ring.hpp"
#include "server/platform/features.hpp"

namespace kymo::server {
namespace {

/// The first perf event of a machine takes some 10 ms, which a short program should not pay for unasked.
constexpr Nanos kShortProgram = 250 * kMillisecond;
constexpr Nanos kScanInterval = 100 * kMillisecond;
/// All of a user's programs share the memory that may be locked for rings.
constexpr size_t kThreadRingBytes = size_t{64} << 10U;
constexpr size_t kSampleRingBytes = size_t{128} << 10U;

}  // namespace

sources::Subject Observer::subject() {
  threads_.shorten(0);
  sources::visit_numbers("/proc/self/task", [&](int thread) { threads_.push(thread); });
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  // A quarter of the program's descriptors, from well above those that it is likely to use.
  const size_t all = std::min<size_t>(limit.rlim_cur, 65'536);
  return {{threads_.begin(), threads_.size()},
          false,
          false,
          static_cast<int>(std::min<size_t>(all, 1024) * 9 / 16),
          all / 4 - std::min(all / 4, kernel_.descriptors())};
}

void Observer::watch_threads() {
  constexpr const char* kApproximate = "scheduling is approximate, with cores taken at the edges of zones";
  is_watching_ = true;
  const Scheduling wanted = settings_.scheduling;
  if (wanted == Scheduling::cores) {
    refusal_ = EPERM;
    // A launcher gives the reason itself.
    if (settings_.launcher[0] == '\0') observe_note(collect_, 0, "%s: KYMO_SCHEDULING is cores", kApproximate);
  } else if (!may_use(Feature::perf_events) || (wanted != Scheduling::on && sources::is_filtered())) {
    refusal_ = EPERM;
    observe_note(collect_, Observation::kWarning,
                 "%s: a seccomp filter might kill the program for using perf events; KYMO_SCHEDULING=on tries them",
                 kApproximate);
  } else {
    // The machine's first event is the slow one, and threads that start meanwhile must not be missed.
    sources::EventSet first;
    const int own[] = {gettid()};
    first.attach(sources::event_for(Counter::cpu_clock), {own, false, false, subject().lowest_descriptor, 64});
    refusal_ = kernel_.watch_threads(subject(), kThreadRingBytes);
    if (refusal_ != 0) sources::note_refusal(collect_, Observation::kWarning, kApproximate, refusal_);
  }
  collect(setup());
  if (refusal_ == 0) observe_present(collect_, true);
  if (refusal_ != 0 && wanted != Scheduling::off) recording_.lanes.start_noting_cores();
}

Observation Observer::setup() {
  const bool has_switches = is_watching_ && refusal_ == 0 && settings_.scheduling != Scheduling::off;
  return {.kind = Observed::setup,
          .time = sample_source_ != 0 ? sampled_since_ : now(),
          .core = sources::count_cores(),
          .code = (has_switches ? Observation::kSwitches : 0) | sample_source_,
          .number = sampled_.rate != 0 ? sampled_.period() : 0,
          .addresses = sources::list_online_cores(online_cores_)};
}

void Observer::observe_present(Observe observe, bool has_threads) {
  const Nanos time = now();
  const pid_t pid = getpid();
  if (has_threads) {
    sources::visit_numbers("/proc/self/task",
                           [&](int thread) { sources::observe_thread(pid, thread, 0, time, observe); });
    sources::CommandText command;
    observe({.kind = Observed::command,
             .time = time,
             .pid = static_cast<uint32_t>(pid),
             .number = sources::read_task(pid).value_or(sources::TaskState()).parent,
             .text = sources::read_command(pid, command)});
  }
  if (sampled_.rate != 0)
    sources::visit_code(pid,
                        [&](const sources::CodeRange& range) { sources::observe_code(pid, range, time, observe); });
}

void Observer::start_sampling(Counter counter) {
  const int error = refusal_ != 0 ? refusal_
                                  : kernel_.sample(subject(), counter, sampled_.rate, sources::Kernel::Stacks::followed,
                                                   kSampleRingBytes);
  if (counter != Counter::cpu_clock) {
    char what[100];
    std::snprintf(what, sizeof what, "%s is not sampled", kCounterNames[static_cast<size_t>(counter)]);
    if (error != 0) sources::note_refusal(collect_, Observation::kWarning, what, error);
    return;
  }
  sample_source_ = error != 0 ? 0 : sources::may_sample_kernel() ? Observation::kSamplesAll : Observation::kSamplesUser;
  if (sample_source_ == Observation::kSamplesAll) return;
  const bool has_timers = timer_sampler_.start(recording_.observation_queue, sampled_.period(), error == 0);
  if (error == 0) return;
  if (has_timers) sample_source_ = Observation::kSamplesTimed | (refusal_ != 0 ? Observation::kPolled : 0);
  sources::note_refusal(
      collect_, Observation::kWarning,
      has_timers ? "samples come from a timer" : "there are no samples, since a timer could disturb the program here",
      error);
}

void Observer::set_sampling(const ObserveOptions& observe_options) {
  drain();
  kernel_.stop_sampling();
  timer_sampler_.stop();
  sampled_ = observe_options;
  if (std::exchange(sample_source_, 0) != 0) collect(setup());
  if (observe_options.rate == 0) return;

  if (!is_watching_) watch_threads();
  if (observe_options.wall)
    observe_note(collect_, Observation::kWarning,
                 "blocked threads are not sampled: a program cannot see their stacks; use --pid on its machine");
  jit_map_ = {getpid()};
  observe_present(collect_, false);
  for (size_t index = 0; index < kCounterNames.size(); ++index) {
    if ((observe_options.counters & bit_of(index)) != 0) start_sampling(static_cast<Counter>(index));
  }
  if ((observe_options.counters & sources::kSharedKernelSamples) != 0 && !timer_sampler_.is_running())
    timer_sampler_.start_shared(observe_options.period());
  sampled_since_ = now();
  collect(setup());
  // Without scheduling, the client has not followed the threads' states.
  if (refusal_ == 0 && settings_.scheduling == Scheduling::off) refresh_after_ = kStartOfTime;
  next_scan_ = 0;
}

void Observer::set_charts(const ObserveOptions& observe_options) {
  charts_.stop();
  charted_ = observe_options.charts;
  ObserveOptions possible = observe_options;
  if (!is_watching_) possible.charts &= sources::Charts::kFromFiles;
  if (observe_options.has_chosen_charts && possible.charts != observe_options.charts &&
      settings_.scheduling == Scheduling::off)
    observe_note(collect_, Observation::kWarning, "some charts are missing: KYMO_SCHEDULING is off");
  if (possible.charts != 0) charts_.start(possible, subject(), refusal_, collect_);
}

void Observer::work(bool has_readers, const ObserveOptions& observe_options, bool is_woken) {
  const bool is_wanted = has_readers || settings_.mode == Mode::history;
  if (!is_wanted && is_watching_) stop();
  if (is_wanted && !is_watching_ && settings_.scheduling != Scheduling::off && (has_readers || now() >= due()))
    watch_threads();
  if (observe_options.rate != sampled_.rate ||
      (observe_options.rate != 0 && observe_options.counters != sampled_.counters))
    set_sampling(observe_options);
  if (observe_options.charts != charted_) set_charts(observe_options);

  if (is_woken || recording_.observation_queue.is_filling()) drain();
  const Nanos time = now();
  if (time >= charts_.due()) {
    drain();
    const int own[] = {getpid()};
    charts_.read(own, collect_);
  }
  if (timer_sampler_.is_running() && time >= next_scan_) {
    next_scan_ = time + kScanInterval;
    drain();
    timer_sampler_.follow_threads(collect_);
    if (refusal_ != 0) observe_present(collect_, false);
  }
}

Nanos Observer::due() const {
  const bool is_waiting = !is_watching_ && settings_.mode == Mode::history && settings_.scheduling != Scheduling::off;
  return is_waiting ? recording_.clock.start() + kShortProgram : kEndOfTime;
}

void Observer::collect(const Observation& observation) {
  if (observation.kind == Observed::preempted || observation.kind == Observed::blocked)
    charts_.count_switch(observation.core);
  if (observation.kind == Observed::note) {
    if (std::any_of(notes_.begin(), notes_.end(),
                    [&](const Note& note) { return note.text.data() == observation.text; }))
      return;
    Note note{observation.code};
    std::copy_n(observation.text.data(), std::min(observation.text.size(), note.text.size() - 1), note.text.data());
    notes_.push(note);
  }
  writer_.add(observation);
  if (writer_.size() >= ObservationWriter::kEnoughBytes) commit();
}

void Observer::drain() {
  const Nanos time = now();
  const auto pid = static_cast<uint32_t>(getpid());
  if (sampled_.rate != 0) jit_map_.catch_up(until_, collect_);
  kernel_.drain(time, [&](const sources::Record& record) {
    Observation seen = record.observation;
    recording_.observation_queue.drain(seen.time, collect_);
    if (seen.kind == Observed::overflow && seen.code == Observation::kSwitches) refresh_after_ = seen.number;
    if (seen.pid != pid && seen.kind != Observed::lost && seen.kind != Observed::overflow) return;
    if (seen.kind == Observed::mapping) {
      if (sampled_.rate != 0) sources::observe_code(getpid(), record.code(), seen.time, collect_);
      return;
    }
    std::array<uint64_t, kMaxSampleDepth> room;
    const size_t in_kernel = kernel_.functions.put_frames(record.chain, room, collect_);
    seen.addresses = {room.data(),
                      in_kernel + sources::put_user_frames(record.chain, std::span(room).subspan(in_kernel))};
    collect(seen);
  });
  recording_.observation_queue.drain(time, collect_);
  if (time > refresh_after_) {
    refresh_after_ = kEndOfTime;
    observe_present(collect_, true);
  }
  until_ = time;
}

bool Observer::commit() {
  if (writer_.size() == 0) return true;
  const size_t bound = writer_.chunk_bound();
  if (!chunk_.reserve(bound)) return true;
  if (!recording_.history.try_reserve(bound)) return false;
  ByteWriter out(chunk_.all());
  writer_.finish(++sequence_, until_, out);
  recording_.history.commit(bound, out.written(), 0, until_);
  return true;
}

bool Observer::flush() {
  recording_.lanes.request_cores();
  drain();
  return commit();
}

void Observer::greet(ByteWriter& out) {
  if (!is_watching_ && notes_.empty()) return;
  ObservationWriter greeting;
  const auto add = [&](Observation observation) {
    // The history comes after this, so the threads' present states must wait for their turn.
    if (observation.kind == Observed::found && refusal_ == 0) collect(observation);
    if (observation.kind == Observed::found)
      observation = {Observed::named, 0, observation.pid, observation.thread, kNoCore, 0, 0, observation.text};
    if (greeting.size() < ObservationWriter::kEnoughBytes) greeting.add(observation);
  };
  for (const Note& note : notes_) add({.kind = Observed::note, .code = note.code, .text = note.text.data()});
  add(setup());
  drain();
  observe_present(add, true);
  kernel_.functions.repeat_names(add);
  greeting.finish(0, 0, out);
  // Charts give a value only when it changes, and so does the map of a JIT compiler.
  charted_ = UINT32_MAX;
  jit_map_.offset = 0;
}

void Observer::stop() {
  timer_sampler_.stop();
  charts_.stop();
  kernel_.close();
  is_watching_ = false;
  sampled_.rate = charted_ = sample_source_ = 0;
  ++sequence_;  // so that a reader knows that something is missing
}

void Observer::abandon() {
  kernel_.abandon();
  timer_sampler_.abandon();
  charts_.abandon();
}

}  // namespace kymo::server
