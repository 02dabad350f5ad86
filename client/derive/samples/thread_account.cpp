#include "client/derive/samples/thread_account.hpp"

#include <algorithm>

#include "client/capture/model/totals.hpp"

namespace kymo::derive {
namespace {

using Source = AccountRules::Source;
using Under = TimeEntry::Under;

/// How much time may wait for a sample that will place it. A timer's signal waits for the end of a system call, and for
/// a tick that finds the thread running.
constexpr Nanos kMostUnplaced = 250 * kMillisecond;

}  // namespace

Nanos& ThreadAccount::unsampled_here() {
  return unsampled_[rules_.source == Source::user ? core_ : 0];
}

/// Adds the running time up to `time`.
void ThreadAccount::advance(Nanos time) {
  if (state_ != RunState::running || time <= counted_until_) return;
  const Nanos from = std::exchange(counted_until_, time);
  const auto window = rules_.lost_samples.find(core_);
  const Nanos lost =
      window != rules_.lost_samples.end()
          ? std::max<Nanos>(std::min(time, window->second.second) - std::max(from, window->second.first), 0)
          : 0;
  add_to(lost_, lost);
  Nanos& unsampled = unsampled_here();
  add_to(unsampled, time - from - lost);
  if (rules_.source != Source::user) return;

  // A sample may be a little late.
  const Nanos silent = std::max<Nanos>(unsampled - rules_.period / 4, 0) / rules_.period * rules_.period;
  add_to(in_kernel_, silent);
  unsampled -= silent;
}

/// Books all of `amount` just before the time that has been counted.
void ThreadAccount::book_recent(FrameKind kind, Nanos& amount, Book book) const {
  if (amount <= 0) return;
  const Nanos weight = std::exchange(amount, 0);
  book({kind, Under::routine, weight, std::max(state_since_, counted_until_ - weight), counted_until_});
}

void ThreadAccount::book_running(bool is_final, Book book) {
  // A timer on user time has a tick's worth of noise.
  constexpr Nanos kTickNoise = 20 * kMillisecond;
  // One or two periods in the kernel should not split every zone of the timeline.
  constexpr int64_t kLeastKernelPeriods = 3;
  constexpr int64_t kMostSilentPeriods = 16;

  if (is_final || lost_ >= rules_.period) book_recent(FrameKind::unsampled, lost_, book);
  if (rules_.source == Source::user) {
    if (is_final || in_kernel_ >= (has_timer_ ? kMostUnplaced : kLeastKernelPeriods * rules_.period))
      book_recent(FrameKind::kernel, in_kernel_, book);
    if (!is_final) return;
    Nanos rest = 0;
    for (const auto& each : std::exchange(unsampled_, {})) add_to(rest, each.second);
    return book_recent(FrameKind::unsampled, rest, book);
  }

  Nanos& unsampled = unsampled_here();
  const Nanos tolerance = rules_.source == Source::all
                              ? (kMostSilentPeriods + std::min(core_samples_, kMostSilentPeriods)) * rules_.period
                              : std::max(has_timer_ ? kMostUnplaced : kTickNoise, 2 * rules_.period);
  if (unsampled < (is_final ? 1 : tolerance)) return;
  if (has_timer_) add_to(booked_since_sample_, unsampled);
  Nanos kernel = std::min(in_kernel_, unsampled);
  in_kernel_ -= kernel;
  unsampled -= kernel;
  if (kernel != 0) {
    const Nanos end = std::max(state_since_, counted_until_ - unsampled);
    book({FrameKind::kernel, Under::routine, kernel, std::max(state_since_, end - kernel), end});
  }
  book_recent(FrameKind::unsampled, unsampled, book);
}

/// Blocked threads are looked at once a period, so a short wait is seen with a chance in proportion to its length. The
/// short waits that are seen therefore stand for the others too.
void ThreadAccount::book_wait(Nanos time, Book book) {
  const Nanos from = std::exchange(counted_until_, time);
  Nanos length = time - from;
  const bool is_short = time - state_since_ < 2 * rules_.period;
  if (is_short && !is_wait_seen_) {
    add_to(short_waits_, length);
    if (short_waits_ >= kMostUnplaced) book_recent(FrameKind::blocked, short_waits_, book);
    return;
  }
  if (is_short) add_to(length, std::exchange(short_waits_, 0));
  if (length > 0) book({FrameKind::blocked, is_wait_seen_ ? Under::wait : Under::routine, length, from, time});
}

/// A preempted thread is where its samples find it, and a woken one where it waited. Short waits for a core are
/// gathered until they make a period.
void ThreadAccount::book_runnable(Nanos time, Book book) {
  const Nanos from = std::exchange(counted_until_, time);
  const Nanos length = time - from;
  const bool is_preempted = state_ == RunState::preempted && !is_wait_seen_;
  const bool has_stack = is_preempted || is_wait_seen_;
  if (!has_stack && length >= rules_.period) return book({FrameKind::runnable, Under::routine, length, from, time});
  Nanos& gathered = is_preempted ? preempted_ : woken_;
  add_to(gathered, length);
  if (gathered < (has_stack ? rules_.period : kMostUnplaced)) return;
  const Under under = is_preempted ? Under::sample : has_stack ? Under::wait : Under::routine;
  book({FrameKind::runnable, under, std::exchange(gathered, 0), from, time});
}

void ThreadAccount::set_state(RunState state, Nanos time, uint32_t core, Book book) {
  time = std::max({time, rules_.from, counted_until_});
  advance(time);
  if (state_ == RunState::running) book_running(false, book);
  if (state == state_ && core == core_) return;
  if (rules_.is_wall && is_blocked(state_)) book_wait(time, book);
  if (rules_.is_wall && is_runnable(state_)) book_runnable(time, book);
  if (!is_blocked(state_) || !is_runnable(state)) is_wait_seen_ = false;
  state_ = state;
  core_ = core;
  state_since_ = counted_until_ = time;
}

void ThreadAccount::take_totals(const Observation& reading, Book book) {
  has_timer_ = (reading.code & Observation::kTimer) != 0;
  const bool is_from_birth = (reading.code & Observation::kFromBirth) != 0;
  // Samples from before the first reading are of time that the totals will never include.
  if (state_ == RunState::none && !is_from_birth) unsampled_.clear();
  if (state_ == RunState::none && is_from_birth) kernel_total_ = 0;
  if (reading.addresses.size() > 1) {
    const auto total = static_cast<Nanos>(std::min<uint64_t>(reading.addresses[1], kGreatestTotal));
    if (!has_timer_) add_to(in_kernel_, std::max<Nanos>(total - kernel_total_.value_or(total), 0));
    kernel_total_ = total;
  }
  polled_.take(reading, rules_.from, [&](RunState state, Nanos time) { set_state(state, time, kNoCore, book); });
}

/// A period also passes without a sample while a hypervisor has taken the core away. The timer's clock stands still
/// then, so its own weights limit how much time is the kernel's.
Nanos ThreadAccount::take_timer_sample(Nanos claimed) {
  constexpr Nanos kMostSaved = 20 * kMillisecond;
  add_to(vouched_, claimed + claimed / 2);
  const Nanos weight = std::min(in_kernel_, vouched_);
  in_kernel_ -= weight;
  vouched_ = std::min(vouched_ - weight, kMostSaved);
  return weight;
}

/// Call this at a sample of user code. Time that the timer has left for many ticks was not spent in the kernel.
void ThreadAccount::disown_unclaimed() {
  constexpr Nanos kMostUnclaimed = 40 * kMillisecond;
  const Nanos excess =
      std::max<Nanos>(std::min(unclaimed_, in_kernel_) - std::max(kMostUnclaimed, 4 * rules_.period), 0);
  in_kernel_ -= excess;
  add_to(lost_, excess);
  unclaimed_ = in_kernel_;
}

Nanos ThreadAccount::take_sample(Nanos time, Nanos claimed, bool is_in_kernel, Book book) {
  if (rules_.source == Source::timed) {
    // A sample after a long system call may claim time that has been booked meanwhile.
    const Nanos weight = std::max(claimed - std::exchange(booked_since_sample_, 0), std::min(claimed, rules_.period));
    add_to(unsampled_here(), -weight);
    return weight;
  }
  const bool is_of_timer = rules_.source == Source::user && is_in_kernel;
  has_timer_ |= is_of_timer;
  if (state_ != RunState::running || time < rules_.from) return is_of_timer ? 0 : claimed;

  advance(time);
  if (is_of_timer) return take_timer_sample(claimed);
  Nanos& unsampled = unsampled_here();
  if (rules_.source == Source::all) {
    // The sampling clock stands still during a context switch, so a period's worth of it is more running time.
    const Nanos weight = std::min(unsampled, 2 * claimed);
    unsampled -= weight;
    core_samples_ -= std::min<int64_t>(core_samples_, 1);
    book_running(false, book);
    return weight;
  }
  add_to(in_kernel_, std::exchange(unsampled, 0));
  const Nanos weight = std::min(in_kernel_, claimed);
  in_kernel_ -= weight;
  if (has_timer_) disown_unclaimed();
  book_running(false, book);
  return weight;
}

/// A core's clock finds the thread by chance, so all its samples should weigh the same. The time since the last one
/// would favour the code that runs late after a wake-up. So each takes only a part of what has gathered. That part
/// shrinks as samples come, so that a short thread keeps little back.
Nanos ThreadAccount::take_core_sample(Nanos time, Book book) {
  constexpr int64_t kSamplesPerStep = 16;
  constexpr int64_t kMostParts = 8;
  if (state_ != RunState::running || time < rules_.from) return 0;
  advance(time);
  core_samples_ = std::min(core_samples_ + 1, kSamplesPerStep * (kMostParts - 1));
  Nanos& unsampled = unsampled_here();
  const Nanos weight = std::max<Nanos>(unsampled, 0) / (1 + core_samples_ / kSamplesPerStep);
  unsampled -= weight;
  book_running(false, book);
  return weight;
}

bool ThreadAccount::see_wait() {
  return is_blocked(state_) && (is_wait_seen_ = true);
}

void ThreadAccount::pass_routine(Nanos time, bool enters, bool has_timer, Book book) {
  if (!rules_.is_polled) advance(time);
  // The few microseconds of a thread's start are booked with those of its end.
  for (auto& [core, unsampled] : unsampled_) {
    if (enters && unsampled > 0 && unsampled < rules_.period) add_to(before_routine_, std::exchange(unsampled, 0));
  }
  book_running(true, book);
  booked_since_sample_ = 0;
  has_timer_ = has_timer;
}

void ThreadAccount::catch_up(Nanos time, Book book) {
  constexpr Nanos kLongStretch = 500 * kMillisecond;
  // The next reading may show that the thread has been running for a while.
  if (rules_.is_polled) time -= kLongStretch;
  if (state_ == RunState::running && !rules_.is_polled) set_state(state_, time, core_, book);
  if (!rules_.is_wall || state_ == RunState::none || time - counted_until_ < kLongStretch) return;
  if (is_blocked(state_)) book_wait(time, book);
  if (is_runnable(state_)) book_runnable(time, book);
}

void ThreadAccount::close(Nanos time, Book book) {
  if (state_ == RunState::none) return;
  // A thread that ends on a core gets its last running time there, where a query of that core will find it.
  if (!rules_.is_polled) advance(std::max(time, rules_.from));
  add_to(lost_, std::exchange(before_routine_, 0));
  if (state_ == RunState::running) book_running(true, book);
  std::exchange(polled_, {}).stop([&](RunState state, Nanos since) { set_state(state, since, kNoCore, book); });

  const Nanos since = state_since_;
  set_state(RunState::none, time, kNoCore, book);
  state_since_ = since;
  book_running(true, book);
  book_recent(FrameKind::blocked, short_waits_, book);
  add_to(preempted_, std::exchange(woken_, 0));
  book_recent(FrameKind::runnable, preempted_, book);
  unsampled_.clear();
  in_kernel_ = 0;
  kernel_total_.reset();
}

}  // namespace kymo::derive
