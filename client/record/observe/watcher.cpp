#include "client/record/observe/watcher.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "client/record/observe/delayed_records.hpp"
#include "client/record/observe/kernel/core_clocks.hpp"
#include "client/record/observe/kernel/foreign_threads.hpp"
#include "client/record/observe/kernel/perf_events.hpp"
#include "client/record/observe/kernel/privileged_execs.hpp"
#include "client/record/observe/kernel/short_children.hpp"
#include "client/record/observe/observation_sender.hpp"
#include "client/record/observe/processes/command_lines.hpp"
#include "client/record/observe/processes/thread_totals.hpp"
#include "client/record/observe/processes/untraced_programs.hpp"
#include "client/record/observe/timers/timer_sampling.hpp"
#include "common/format/gpu_events.hpp"
#include "server/observe/sources/charts.hpp"
#include "server/observe/sources/module.hpp"

namespace kymo::record {
namespace {

constexpr Nanos kLiveInterval = 25 * kMillisecond;
/// Without a live view, flushes are as rare as a server's, because each flush wakes two more threads.
constexpr Nanos kRecordInterval = 500 * kMillisecond;
/// How soon a new process's command line is read, the sampler library's rings are drained, and the end is noticed.
constexpr Nanos kStepInterval = 20 * kMillisecond;
/// The same for a launched program that is not sampled.
constexpr Nanos kIdleStepInterval = 100 * kMillisecond;
/// A program in which no Kymo has been detected after this time is taken to have none.
constexpr Nanos kTimeToDecide = 300 * kMillisecond;
/// For /proc, where perf events do not tell.
constexpr Nanos kPollInterval = 25 * kMillisecond;

Nanos cpu_time_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * kSecond +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

}  // namespace

class Watcher::Work {
 public:
  Work(WatchPlan plan, int socket) : plan_(std::move(plan)), socket_(socket) {}

  ~Work() {
    shutdown(socket_, SHUT_RDWR);
    if (thread.joinable()) thread.join();
    close(socket_);
    close(alarm);
  }

  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  void attach(const std::vector<int>& pids, bool is_launched) {
    is_launched_ = is_launched;
    process_tree_.emplace(pids);
    stacks_.emplace(plan_.search_paths, events_.kernel.functions, *process_tree_, take_);
    if (is_sampling())
      stacks_->runtimes.options = {plan_.observe_options.period(), plan_.shows_interpreter, is_launched};
    start_ = until_ = now();
    sender_.emplace(socket_, start_, plan_.samples_only_without_kymo);
    if (!is_launched) find_descendants();

    std::vector<int> threads;
    for (const int pid : process_tree_->pids())
      sources::visit_numbers(sources::Path("/proc/%d/task", pid), [&](int each) { threads.push_back(each); });
    const sources::Subject subject{threads, true, is_launched};
    events_.open(plan_, subject, take_, [&](const Observation& note) { sender_->add(note, true); });
    observe_setup(false);
    if (events_.sample_source != 0) observe_setup(true);

    ObserveOptions charted = plan_.observe_options;
    if (!plan_.has_scheduling && !plan_.has_system && !is_sampling()) charted.charts &= sources::Charts::kFromFiles;
    charts_.start(charted, subject, events_.refusal, take_);
    charts_.read(process_tree_->pids(), take_);
    if (!is_launched) take_in_running(threads);
  }

  void run() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_setname_np(pthread_self(), "kymo-watcher");
    if (plan_.timer_rings.admit)
      timer_sampling_.emplace(std::move(plan_.timer_rings), events_.has_threads, *process_tree_, *stacks_, take_);

    if (plan_.traces_gpu) {
      untraced_.traced = "calls";
      observe_note(take_, 0, "%s", kGpuRequest);
    }

    const Nanos interval = plan_.is_live ? kLiveInterval : kRecordInterval;
    Nanos next_flush = start_ + interval;
    for (bool is_over = false; !is_over;) {
      is_over = wait(next_flush) || has_program_ended();
      step(is_over);
      if (until_ < next_flush) continue;
      events_.check_online_cores(take_);
      sender_->flush(until_);
      next_flush = until_ + interval;
    }
    finish();
  }

  std::vector<std::string> survivors() {
    const std::lock_guard lock(mutex_);
    return survivors_;
  }

  std::atomic<bool> has_kymo = false;
  std::atomic<bool> stops_with_program = false;
  int alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);  // ends a `wait`
  std::thread thread;

 private:
  [[nodiscard]] bool is_sampling() const { return plan_.observe_options.rate != 0; }
  [[nodiscard]] bool has_ticks() const { return is_sampling() && plan_.observe_options.wall; }
  [[nodiscard]] bool needs_polling() const { return !events_.has_threads || privileged_execs_.needs_polling(); }

  /// The setup with accounts is tentative, like the samples.
  void observe_setup(bool has_accounts) {
    std::array<uint64_t, kMaxSampleDepth> cores{};
    const bool shows_switches = events_.has_machine || (events_.has_threads && plan_.has_scheduling);
    sender_->add({.kind = Observed::setup,
                  .time = until_,
                  .core = sources::count_cores(),
                  .code = (plan_.observe_options.wall ? Observation::kWall : 0) |
                          (shows_switches ? Observation::kSwitches : 0) | (has_accounts ? events_.sample_source : 0),
                  .number = is_sampling() ? plan_.observe_options.period() : 0,
                  .addresses = sources::list_online_cores(cores)},
                 has_accounts);
  }

  void find_descendants() {
    process_tree_->find_children();
    for (const int pid : process_tree_->pids()) {
      if (sources::may_inspect(pid) || errno != EACCES) continue;
      process_tree_->remove(static_cast<uint32_t>(pid));
      observe_note(take_, Observation::kWarning,
                   "process %d is not recorded: it is another user's, or is not dumpable; root can record it", pid);
    }
  }

  /// Reports the threads and the code of a program that was already running. Their states are read last, since opening
  /// the events has taken a while.
  void take_in_running(const std::vector<int>& attached) {
    for (const int id : attached) totals_.note_old(static_cast<uint32_t>(id));
    const std::vector<Observation> deaths = process_tree_->poll(start_, [&](Observation seen) {
      process_tree_->take(seen);
      if (seen.kind == Observed::found)
        seen = {Observed::named, start_, seen.pid, seen.thread, kNoCore, 0, 0, seen.text};
      take(seen);
    });
    for (const Observation& death : deaths) take(death);
    if (!events_.has_threads) return;

    // A thread whose birth has no record was started before its parent had the events to pass on.
    std::unordered_set<int> covered(attached.begin(), attached.end());
    const auto note_births = [&](const sources::Record& record) {
      if (record.observation.kind == Observed::born) covered.insert(static_cast<int>(record.observation.thread));
      take_record(record);
    };
    events_.kernel.drain(until_ = now(), note_births);
    refresh_threads();
    events_.kernel.drain(until_ = now(), note_births);
    std::vector<int> missed;
    for (const auto& [pid, id] : process_tree_->threads()) {
      if (!covered.contains(id)) missed.push_back(id);
    }
    if (!missed.empty()) events_.kernel.add_threads({missed});
  }

  /// Reads from /proc what the kernel's records have not told: which threads there are, and their states.
  void refresh_threads() {
    process_tree_->find_children();
    for (const Observation& death : process_tree_->poll(until_, take_)) take(death);
    for (const auto& [pid, id] : process_tree_->threads()) sources::observe_thread(pid, id, 0, until_, take_);
  }

  /// Returns true if the watcher has been asked to stop.
  bool wait(Nanos next_flush) {
    const bool is_idle = is_launched_ && !is_sampling() && !stops_with_program;
    // The first steps come sooner, for the command line of a short program.
    const Nanos next_step = until_ + std::min(is_idle ? kIdleStepInterval : kStepInterval, until_ - start_);
    const Nanos due = std::min({next_flush, next_step, charts_.due(), has_ticks() ? next_tick_ : kEndOfTime,
                                needs_polling() ? next_poll_ : kEndOfTime, stacks_->runtimes.due_after(until_)});
    pollfd entries[] = {{socket_, POLLIN, 0},
                        {alarm, POLLIN, 0},
                        {events_.kernel.descriptor(), POLLIN, 0},
                        {timer_sampling_ ? timer_sampling_->descriptor() : -1, POLLIN, 0}};
    const timespec wait_time = to_timespec(std::max<Nanos>(due - now(), 0));
    ppoll(entries, std::size(entries), &wait_time, nullptr);
    if (eventfd_t count = 0; entries[1].revents != 0) eventfd_read(alarm, &count);
    return entries[0].revents != 0;
  }

  bool has_program_ended() {
    constexpr size_t kMostNamed = 4;
    // Without perf events, a child that was forked just now is known only once it has run and announced itself.
    constexpr useconds_t kMicrosecondsToAnnounce = 10'000;
    if (!stops_with_program || now() < next_end_check_) return false;
    next_end_check_ = now() + kStepInterval;
    if (process_tree_->survivors(1, plan_.served).empty()) {
      if (!events_.has_threads && timer_sampling_ && is_sampling()) usleep(kMicrosecondsToAnnounce);
      next_poll_ = kStartOfTime;
      step(false);
    }
    std::vector<std::string> titles;
    for (const int pid : process_tree_->survivors(is_launched_ ? kMostNamed : 1, plan_.served))
      titles.push_back(
          fmt::format("{} (pid {})", sources::read_task(pid).value_or(sources::TaskState()).name.data(), pid));
    const std::lock_guard lock(mutex_);
    survivors_ = std::move(titles);
    return survivors_.empty();
  }

  void finish() {
    untraced_.finish(take_);
    const bool has_ended = process_tree_->survivors(1).empty();
    const Nanos end = has_ended ? last_death_.value_or(until_) : until_;
    if (has_ended && is_launched_ && is_sampling() && (events_.sample_source & Observation::kPolled) != 0 && !has_kymo)
      totals_.observe_rest(cpu_time_of_children() - children_before_, end, take_);
    sender_->end(end, has_ended ? Ending::exited : Ending::client_stopped);
    timer_sampling_.reset();
    events_.kernel.close();
    charts_.stop();
  }

  void step(bool is_last) {
    // Code is named before it runs, so the names are read after the time up to which samples are taken in.
    const Nanos last_step = std::exchange(until_, now());
    if (is_sampling()) process_tree_->read_jit_maps(last_step, take_);
    drain();
    if (needs_polling() && (until_ >= next_poll_ || is_last)) poll(is_last);
    if (until_ > refresh_after_ && !is_last) {
      refresh_threads();
      refresh_after_ = kEndOfTime;
      next_refresh_ = until_ + 10 * (now() - until_);
    }
    if (timer_sampling_) timer_sampling_->tidy(until_);
    events_.wakeups.limit_load(events_.kernel, until_, !plan_.observe_options.wall, take_);
    if (is_sampling() && events_.sample_source == Observation::kSamplesAll)
      core_clocks_.update(until_, std::bind_front(&sources::Kernel::sample_whole_core, &events_.kernel));
    if (has_kymo && plan_.samples_only_without_kymo && is_sampling()) stop_sampling();
    // The totals so far are dropped with the samples, so they must be reported again.
    if (has_kymo && sender_->is_undecided()) totals_.repeat();
    if (has_kymo || is_last || until_ >= start_ + kTimeToDecide) sender_->decide(!has_kymo);
    if (is_last) return;

    command_lines_.poll(until_, take_in_turn_);
    if (has_ticks() && until_ >= next_tick_) {
      if (!events_.has_threads) poll_totals(false);
      stacks_->sample_waits(take_in_turn_);
      next_tick_ = std::max(next_tick_ + plan_.observe_options.period(), now() + plan_.observe_options.period() / 2);
    }
    if (is_sampling() && !has_ticks() && events_.has_threads) stacks_->sample_lock_waits(take_in_turn_);
    if (until_ >= charts_.due()) charts_.read(process_tree_->pids(), take_);
  }

  /// Takes the records of the kernel, of the sampler library and of earlier looks at /proc, in order of time.
  void drain() {
    const auto take_delayed = [&](const sources::Record& record) {
      const Observation& seen = record.observation;
      const bool is_own = seen.kind == Observed::waiting || seen.kind == Observed::lock_wait ||
                          seen.kind == Observed::note || seen.kind == Observed::command;
      is_own ? take(seen) : timer_sampling_->take(record, totals_code(seen.pid));
    };
    if (timer_sampling_)
      timer_sampling_->drain(
          [&](const sources::Record& record) { events_.has_threads ? delayed_.add(record) : take_delayed(record); });
    events_.kernel.drain(until_, [&](const sources::Record& record) {
      delayed_.release(record.observation.time, take_delayed);
      take_record(record);
    });
    delayed_.release(until_, take_delayed);
  }

  void stop_sampling() {
    events_.kernel.stop_sampling();
    if (timer_sampling_) timer_sampling_->stop();
    plan_.observe_options.rate = 0;
    if (sender_->is_undecided()) return;
    observe_setup(false);
    observe_note(take_, 0,
                 "sampling stopped after %.1f s, when a program with Kymo in it started; --sample 1000 keeps it on",
                 static_cast<double>(until_ - start_) / kSecond);
  }

  /// Polls /proc for what perf events do not report.
  void poll(bool is_last) {
    privileged_execs_.poll(until_, take_);
    if (!events_.has_threads) {
      process_tree_->find_children();
      std::vector<Observation> deaths = process_tree_->poll(until_, take_);
      if (!deaths.empty()) drain();
      poll_totals(is_last);
      for (Observation& death : deaths) {
        if (timer_sampling_) death.time = timer_sampling_->take_end(death.thread).value_or(death.time);
        take(death);
      }
    }
    next_poll_ = until_ + std::max(kPollInterval, 10 * (now() - until_));
  }

  /// The flags of a process's `cpu_time` observations.
  [[nodiscard]] uint32_t totals_code(uint32_t pid) const {
    // A server reports its own threads' cores. A statically linked server is assumed to be in the root process.
    const bool has_server = has_kymo && (with_kymo_.empty() ? pid == process_tree_->root() : with_kymo_.contains(pid));
    const bool is_scheduled = plan_.has_scheduling && (!has_server || plan_.observe_options.wall);
    return (is_scheduled ? Observation::kScheduled : 0) | (timer_sampling_ ? timer_sampling_->timer_code(pid) : 0);
  }

  void poll_totals(bool is_last) {
    for (const auto& [pid, id] : process_tree_->threads()) {
      // Without perf events, a joined server takes its own samples.
      if (plan_.served.contains(pid) && !plan_.observe_options.wall) continue;
      const uint32_t code = totals_code(static_cast<uint32_t>(pid));
      if (is_sampling() || (code & Observation::kScheduled) != 0) totals_.poll(pid, id, code, is_last, take_);
    }
  }

  void take_record(const sources::Record& record) {
    Observation seen = record.observation;
    if (seen.kind == Observed::sample && seen.code == sources::Kernel::kTracepoint)
      return events_.interrupts.translate(record, take_);
    if ((seen.kind == Observed::sample || seen.kind == Observed::lost) && Wakeups::has_ring(seen.code))
      return events_.wakeups.translate(record, *process_tree_, events_.kernel.functions, take_);
    if (seen.kind == Observed::sample) {
      const bool is_of_clock = seen.code == static_cast<uint32_t>(Counter::cpu_clock);
      sources::Record sample = record;
      if (!is_of_clock || core_clocks_.admit(sample.observation, process_tree_->has(seen.pid)))
        stacks_->unwind(sample, take_);
      return;
    }
    if (seen.kind == Observed::mapping) {
      const bool is_first_jit = process_tree_->note_code(seen.pid, record.code());
      sources::observe_code(static_cast<int>(seen.pid), record.code(), seen.time,
                            [&](const Observation& code) { privileged_execs_.take(code, take_); });
      // The samples that follow may be in this code.
      if (is_first_jit && is_sampling()) process_tree_->read_jit_maps(seen.time, take_);
      return;
    }
    if (seen.kind == Observed::overflow && seen.code == Observation::kSwitches)
      refresh_after_ = std::max(seen.number, next_refresh_);
    const bool is_of_thread = seen.kind != Observed::lost && seen.kind != Observed::overflow;
    if (events_.has_machine && is_of_thread && !foreign_threads_.mark(seen, *process_tree_, take_)) return;
    privileged_execs_.take(seen, take_);
  }

  void take(const Observation& observation) {
    const Observed kind = observation.kind;
    const bool was_member = process_tree_->has(observation.pid);
    if ((kind == Observed::preempted || kind == Observed::blocked) && was_member)
      charts_.count_switch(observation.core);
    if (kind == Observed::mapping && plan_.search_paths.copies != nullptr && was_member)
      plan_.search_paths.copies->keep(observation.pid, observation.text);
    if (kind == Observed::mapping && name_of_module(observation.text).starts_with("libkymo.so") &&
        !plan_.ignores_kymo) {
      has_kymo = true;
      with_kymo_.insert(observation.pid);
    }
    if ((kind == Observed::named || kind == Observed::found) && plan_.on_thread_name &&
        process_tree_->has(observation.pid))
      plan_.on_thread_name(static_cast<int>(observation.pid), observation.text);
    if ((kind == Observed::named || kind == Observed::found) && (observation.code & Observation::kExec) != 0)
      with_kymo_.erase(observation.pid);
    if (kind == Observed::died && was_member) last_death_ = std::max(observation.time, last_death_.value_or(start_));
    if (plan_.is_traced && was_member) untraced_.take(observation, take_);

    if (is_sampling()) process_tree_->read_last_jit_maps(observation, take_);
    process_tree_->take(observation);
    if (was_member || process_tree_->has(observation.pid)) {
      if (is_sampling()) stacks_->take(observation);
      if (is_sampling() && events_.has_threads) short_children_.take(observation, events_.kernel);
      core_clocks_.take(observation);
      command_lines_.take(observation);
      events_.wakeups.take(observation);
      totals_.take(observation);
    }
    const bool is_for_samples = kind == Observed::sample || kind == Observed::waiting || kind == Observed::cpu_time ||
                                kind == Observed::routine || kind == Observed::routine_end ||
                                kind == Observed::kernel_function || kind == Observed::runtime_frame ||
                                kind == Observed::lock_wait ||
                                (kind == Observed::lost && observation.code < sources::Kernel::kThreads);
    sender_->add(observation, is_for_samples);
  }

  WatchPlan plan_;
  int socket_;
  struct Taker {
    Work* work;
    bool waits_for_kernel;  // the observation is later than the records that have been drained

    void operator()(const Observation& observation) const {
      waits_for_kernel && work->events_.has_threads ? work->delayed_.add({observation}) : work->take(observation);
    }
  } take_{this, false}, take_in_turn_{this, true};

  bool is_launched_ = false;
  Nanos start_ = 0;
  Nanos until_ = 0;
  Nanos next_poll_ = 0;
  Nanos next_tick_ = 0;
  Nanos next_end_check_ = 0;
  Nanos next_refresh_ = 0;
  Nanos refresh_after_ = kEndOfTime;  // switches were lost until then
  Nanos children_before_ = cpu_time_of_children();
  std::optional<Nanos> last_death_;

  std::optional<ProcessTree> process_tree_;
  std::optional<ObservationSender> sender_;
  PerfEvents events_;
  sources::Charts charts_;
  std::optional<Stacks> stacks_;
  DelayedRecords delayed_;
  CommandLines command_lines_;
  ThreadTotals totals_;
  ShortChildren short_children_;
  CoreClocks core_clocks_;
  ForeignThreads foreign_threads_;
  PrivilegedExecs privileged_execs_;
  UntracedPrograms untraced_;
  std::optional<TimerSampling> timer_sampling_;
  std::unordered_set<uint32_t> with_kymo_;  // pids of the processes that have mapped libkymo.so

  std::mutex mutex_;
  std::vector<std::string> survivors_;
};

Watcher::Watcher(WatchPlan plan, int socket) : work_(std::make_unique<Work>(std::move(plan), socket)) {}

Watcher::~Watcher() = default;

void Watcher::attach(const std::vector<int>& pids, bool is_launched) {
  work_->attach(pids, is_launched);
}

void Watcher::start() {
  work_->thread = std::thread([this] { work_->run(); });
}

void Watcher::note_server() {
  work_->has_kymo = true;
}

void Watcher::stop_with_program() {
  if (!work_->stops_with_program.exchange(true)) eventfd_write(work_->alarm, 1);
}

std::vector<std::string> Watcher::survivors() const {
  return work_->survivors();
}

}  // namespace kymo::record
