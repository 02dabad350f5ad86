#include "client/record/observe/watcher.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <csignal>
#include <thread>
#include <unordered_set>

#include "client/record/observe/interrupts.hpp"
#include "client/record/observe/observation_sender.hpp"
#include "client/record/observe/privileged_execs.hpp"
#include "client/record/observe/process_tree.hpp"
#include "client/record/observe/seccomp_trial.hpp"
#include "client/record/observe/stacks.hpp"
#include "client/record/observe/timer_sampling.hpp"
#include "client/record/observe/untraced_programs.hpp"
#include "common/format/rendezvous.hpp"
#include "server/observe/sources/charts.hpp"
#include "server/observe/sources/kernel.hpp"
#include "server/observe/sources/module.hpp"

namespace kymo::record {
namespace {

constexpr Nanos kLiveInterval = 25 * kMillisecond;
/// Without a live view, flushes are as rare as a server's, because each flush wakes two more threads.
constexpr Nanos kRecordInterval = 500 * kMillisecond;
/// How soon the end of a program that was not launched is noticed.
constexpr Nanos kJoinedInterval = 100 * kMillisecond;
/// A program in which no Kymo has been detected after this time is taken to have none.
constexpr Nanos kTimeToDecide = 300 * kMillisecond;
// Without perf events.
constexpr Nanos kPollInterval = 25 * kMillisecond;
constexpr Nanos kRingInterval = 20 * kMillisecond;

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

class Watcher::Work {
 public:
  Work(WatchPlan plan, int socket)
      : plan_(std::move(plan)), socket_(socket), refusal_(plan_.refusal), stacks_(plan_.search_paths) {}

  ~Work() {
    shutdown(socket_, SHUT_RDWR);
    if (thread.joinable()) thread.join();
    close(socket_);
  }

  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  void attach(int pid, bool is_launched) {
    is_launched_ = is_launched;
    process_tree_.emplace(pid);
    start_ = until_ = now();
    sender_.emplace(socket_, start_, plan_.samples_only_without_kymo);
    std::vector<int> threads;
    sources::visit_numbers(sources::Path("/proc/%d/task", pid), [&](int each) { threads.push_back(each); });
    const sources::Subject subject{threads, true, is_launched};

    if (plan_.has_system) watch_system();
    const bool needs_threads = plan_.has_scheduling || plan_.has_system || is_sampling();
    if (refusal_ == 0 && is_sampling()) refusal_ = kernel_.reserve_thread_rings(subject);
    if (is_sampling()) start_sampling(subject);
    if (refusal_ == 0 && needs_threads)
      refusal_ = kernel_.watch_threads(subject, ring_bytes(4U << 20U, 64U << 10U, 512U << 10U));
    has_events_ = refusal_ == 0 && needs_threads;
    if (refusal_ != 0 && plan_.has_scheduling)
      sources::note_refusal(take_, Observation::kWarning, "scheduling is approximate", refusal_);
    std::array<uint64_t, kMaxSampleDepth> cores{};
    take({.kind = Observed::setup,
          .time = start_,
          .core = sources::count_cores(),
          .code = (plan_.observe_options.wall ? Observation::kWall : 0) |
                  (has_machine_ || (has_events_ && plan_.has_scheduling) ? Observation::kSwitches : 0),
          .number = is_sampling() ? plan_.observe_options.period() : 0,
          .addresses = sources::list_online_cores(cores)});
    ObserveOptions charted = plan_.observe_options;
    if (!needs_threads) charted.charts &= sources::Charts::kFromFiles;
    charts_.start(charted, subject, refusal_, take_);
    charts_.read(process_tree_->pids(), take_);
    if (!is_launched) process_tree_->poll(start_, false, take_);
  }

  void run() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_setname_np(pthread_self(), "kymo-watcher");
    if (lacks_clock_samples_) {
      const CpuAccounts accounts(plan_.observe_options.period(), is_launched_ ? 0 : process_start(gettid()) + 1);
      timer_sampling_.emplace(std::move(plan_.timer_rings), accounts, *process_tree_, stacks_, take_);
    }
    const Nanos interval = plan_.is_live ? kLiveInterval : is_launched_ ? kRecordInterval : kJoinedInterval;
    Nanos next_flush = start_ + interval;
    for (bool is_over = false; !is_over;) {
      const Nanos due =
          std::min({next_flush, charts_.due(), has_ticks() ? next_tick_ : kEndOfTime,
                    needs_polling() ? next_poll_ : kEndOfTime, timer_sampling_ ? until_ + kRingInterval : kEndOfTime});
      pollfd entries[] = {{socket_, POLLIN, 0},
                          {kernel_.descriptor(), POLLIN, 0},
                          {timer_sampling_ ? timer_sampling_->descriptor() : -1, POLLIN, 0}};
      const timespec wait_time = to_timespec(std::max<Nanos>(due - now(), 0));
      ppoll(entries, std::size(entries), &wait_time, nullptr);
      const bool is_flush_due = now() >= next_flush;
      is_over = entries[0].revents != 0 || (is_flush_due && !is_launched_ && process_tree_->has_ended());
      step(is_over);
      if (!is_flush_due) continue;
      check_online_cores();
      sender_->flush(until_);
      next_flush = until_ + interval;
    }
    untraced_.finish(take_);
    const bool has_ended = process_tree_->has_ended();
    sender_->end(has_ended ? last_death_.value_or(until_) : until_,
                 has_ended ? Ending::exited : Ending::client_stopped);
    timer_sampling_.reset();
    kernel_.close();
    charts_.stop();
  }

  std::atomic<bool> has_kymo = false;
  std::thread thread;

 private:
  [[nodiscard]] bool is_sampling() const { return plan_.observe_options.rate != 0; }
  [[nodiscard]] bool has_ticks() const { return is_sampling() && plan_.observe_options.wall; }
  [[nodiscard]] bool needs_polling() const {
    return !has_events_ || timer_sampling_ || privileged_execs_.needs_polling();
  }

  void watch_system() {
    const size_t bytes = ring_bytes(32U << 20U, 128U << 10U, 2U << 20U);
    const int error = kernel_.watch_machine(bytes);
    has_machine_ = error == 0;
    if (!has_machine_)
      return sources::note_refusal(take_, Observation::kWarning, "--system records only the program", error, true);
    interrupts_ = Interrupts::find();
    if (interrupts_.ids().empty()) {
      observe_note(take_, Observation::kWarning,
                   "interrupts are not recorded: /sys/kernel/tracing cannot be read; root can");
    } else if (const int traced = kernel_.trace(interrupts_.ids(), bytes)) {
      observe_note(take_, Observation::kWarning,
                   "interrupts are not recorded (%s): they need kernel.perf_event_paranoid -1, or CAP_PERFMON",
                   std::strerror(traced));
    }
  }

  void start_sampling(const sources::Subject& subject) {
    const size_t bytes =
        ring_bytes((32U << 20U) / std::max(std::popcount(plan_.observe_options.counters), 1), 256U << 10U, 4U << 20U);
    for (size_t index = 0; index < kCounterNames.size(); ++index) {
      const auto counter = static_cast<Counter>(index);
      if ((plan_.observe_options.counters & bit_of(counter)) == 0) continue;
      const int error = refusal_ != 0 ? refusal_
                                      : kernel_.sample(subject, counter, plan_.observe_options.rate,
                                                       sources::Kernel::Stacks::copied, bytes);
      if (error == 0) continue;
      lacks_clock_samples_ |= counter == Counter::cpu_clock;
      const std::string what = counter != Counter::cpu_clock ? fmt::format("{} is not sampled", kCounterNames[index])
                               : plan_.timer_rings.admit
                                   ? "samples come from a timer"
                                   : "CPU time is counted, but as [unsampled]" + plan_.why_no_timer;
      sources::note_refusal([&](const Observation& note) { sender_->add(note, plan_.samples_only_without_kymo); },
                            Observation::kWarning, what.c_str(), error);
    }
  }

  void step(bool is_last) {
    if (is_sampling()) process_tree_->read_jit_maps(until_, take_);
    until_ = now();
    kernel_.drain(until_, [&](const sources::Record& record) { take_record(record); });
    if (needs_polling() && (until_ >= next_poll_ || is_last)) {
      poll(is_last);
    } else if (timer_sampling_) {
      timer_sampling_->drain(until_);
    }
    if (has_kymo && plan_.samples_only_without_kymo && is_sampling()) {
      kernel_.stop_sampling();
      if (timer_sampling_) timer_sampling_->stop();
      plan_.observe_options.rate = 0;
    }
    // The `seen` observations so far are dropped with the samples, so they must be reported again.
    if (has_kymo && sender_->is_undecided()) cores_.clear();
    if (has_kymo || is_last || until_ >= start_ + kTimeToDecide) sender_->decide(!has_kymo);
    if (has_ticks() && until_ >= next_tick_ && !is_last) {
      tick();
      next_tick_ = std::max(next_tick_ + plan_.observe_options.period(), now() + plan_.observe_options.period() / 2);
    }
    if (until_ >= charts_.due()) charts_.read(process_tree_->pids(), take_);
  }

  /// Polls /proc for what perf events do not report.
  void poll(bool is_last) {
    privileged_execs_.poll(until_, take_);
    if (timer_sampling_) timer_sampling_->poll(until_, is_last);
    if (!has_events_) process_tree_->poll(until_, true, take_);
    if (!has_events_ && plan_.has_scheduling && !has_ticks()) tick();
    next_poll_ = until_ + std::max(kPollInterval, 10 * (now() - until_));
  }

  /// Polls each thread: its state where perf events are missing, and its stack if it is blocked during wall-clock
  /// sampling.
  void tick() {
    for (const auto& [pid, id] : process_tree_->threads()) {
      const std::optional<sources::TaskState> task = !has_events_ ? sources::read_task(pid, id) : std::nullopt;
      const bool runs = task && task->state == 'R';
      if (task) see(static_cast<uint32_t>(pid), static_cast<uint32_t>(id), runs ? task->core : kNoCore);
      if (!runs && has_ticks()) stacks_.sample_blocked(pid, id, until_, !has_events_, take_);
    }
  }

  /// Perf events are opened for each core, so a core that comes online later has none.
  void check_online_cores() {
    const sources::CoreSet added = sources::online_cores() & ~known_cores_;
    known_cores_ |= added;
    if (has_events_ && added.any())
      observe_note(take_, Observation::kWarning,
                   "what runs on the cores that came online during the recording is not observed");
  }

  void see(uint32_t pid, uint32_t id, uint32_t core) {
    // A server reports its own threads' cores. A statically linked server is assumed to be in the root process.
    const bool has_server = has_kymo && (with_kymo_.empty() ? pid == process_tree_->root() : with_kymo_.contains(pid));
    if (!plan_.has_scheduling || (has_server && !plan_.observe_options.wall)) return;
    const auto [known, is_new] = cores_.try_emplace(id, core);
    if (!is_new && std::exchange(known->second, core) == core) return;
    take({Observed::seen, until_, pid, id, core, core != kNoCore ? Observation::kRunning : 0, 1});
  }

  void take_record(const sources::Record& record) {
    Observation seen = record.observation;
    if (seen.kind == Observed::sample && seen.code == sources::Kernel::kTracepoint)
      return interrupts_.translate(record, take_);
    if (seen.kind == Observed::sample) return stacks_.unwind(record, take_);
    if (seen.kind == Observed::mapping) {
      const bool is_first_jit = process_tree_->note_code(seen.pid, seen.text);
      sources::observe_code(static_cast<int>(seen.pid), record.code(), seen.time,
                            [&](const Observation& code) { privileged_execs_.take(code, take_); });
      // The samples that follow may be in this code.
      if (is_first_jit && is_sampling()) process_tree_->read_jit_maps(seen.time, take_);
      return;
    }
    if (has_machine_ && seen.kind != Observed::lost) {
      // An idle core, a thread that has gone and a thread in another namespace have no valid id.
      if (static_cast<int32_t>(seen.pid) <= 0 || static_cast<int32_t>(seen.thread) <= 0) return;
      const bool is_own =
          process_tree_->has(seen.kind == Observed::born ? static_cast<uint32_t>(seen.number >> 32U) : seen.pid);
      if (!is_own && seen.kind <= Observed::named) seen.code |= Observation::kForeign;
      if (named_.insert(seen.thread).second && !is_own && seen.kind != Observed::born) name_foreign_thread(seen);
    }
    privileged_execs_.take(seen, take_);
  }

  void name_foreign_thread(const Observation& first) {
    for (const uint32_t id : {first.pid, first.thread}) {
      const sources::TaskState task =
          sources::read_task(static_cast<int>(first.pid), static_cast<int>(id)).value_or(sources::TaskState{{'?'}});
      take({Observed::named, first.time, first.pid, id, kNoCore, Observation::kForeign, 0, task.name.data()});
    }
  }

  void take(const Observation& observation) {
    const Observed kind = observation.kind;
    if (kind == Observed::died && timer_sampling_) timer_sampling_->note_death(observation);
    if ((kind == Observed::preempted || kind == Observed::blocked) && process_tree_->has(observation.pid))
      charts_.count_switch(observation.core);
    if (kind == Observed::mapping && plan_.search_paths.copies != nullptr && process_tree_->has(observation.pid))
      plan_.search_paths.copies->keep(observation.pid, observation.text);
    if (kind == Observed::mapping && name_of_module(observation.text).starts_with("libkymo.so") &&
        !plan_.ignores_kymo) {
      has_kymo = true;
      with_kymo_.insert(observation.pid);
    }
    if ((kind == Observed::named || kind == Observed::found) && (observation.code & Observation::kExec) != 0)
      with_kymo_.erase(observation.pid);
    if (kind == Observed::died && process_tree_->has(observation.pid)) last_death_ = observation.time;
    if (kind == Observed::died) cores_.erase(observation.thread);
    if (plan_.is_traced && process_tree_->has(observation.pid)) untraced_.take(observation, take_);
    process_tree_->take(observation);
    if (is_sampling()) stacks_.take(observation);
    const bool is_stack = kind == Observed::sample || kind == Observed::waiting;
    sender_->add(observation, is_stack || kind == Observed::seen);
  }

  WatchPlan plan_;
  int socket_;
  int refusal_;
  struct Taker {
    Work* work;
    void operator()(const Observation& observation) const { work->take(observation); }
  } take_{this};

  bool is_launched_ = false;
  bool has_events_ = false;
  bool has_machine_ = false;
  bool lacks_clock_samples_ = false;  // perf events give no CPU-clock samples
  Nanos start_ = 0;
  Nanos until_ = 0;
  Nanos next_poll_ = 0;
  Nanos next_tick_ = 0;
  std::optional<Nanos> last_death_;
  std::optional<ProcessTree> process_tree_;
  std::optional<ObservationSender> sender_;
  sources::Kernel kernel_;
  sources::Charts charts_;
  Interrupts interrupts_;
  Stacks stacks_;
  PrivilegedExecs privileged_execs_;
  UntracedPrograms untraced_;
  std::optional<TimerSampling> timer_sampling_;
  sources::CoreSet known_cores_ = sources::online_cores();
  std::unordered_set<uint32_t> named_;
  std::unordered_set<uint32_t> with_kymo_;        // pids of the processes that have mapped libkymo.so
  std::unordered_map<uint32_t, uint32_t> cores_;  // where each thread was last seen
};

Watcher::Watcher(WatchPlan plan, int socket) : work_(std::make_unique<Work>(std::move(plan), socket)) {}

Watcher::~Watcher() = default;

void Watcher::attach(int pid, bool is_launched) {
  work_->attach(pid, is_launched);
}

void Watcher::start() {
  work_->thread = std::thread([this] { work_->run(); });
}

void Watcher::note_server() {
  work_->has_kymo = true;
}

}  // namespace kymo::record
