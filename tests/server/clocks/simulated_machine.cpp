// Simulates suspends and changes of the cycle counter, by replacing the functions that read the clocks.
#include "tests/server/clocks/simulated_machine.hpp"

#include <kymo/kymo.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <ctime>

namespace machine {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

/// How the simulated clocks differ from the real ones between two steps.
struct ClockOffsets {
  int64_t extra_ticks = 0;
  int64_t extra_boottime = 0;
  uint64_t faster_since = 0;  // from these true ticks on, the counter runs a quarter faster; 0 for never
};

std::array<ClockOffsets, 3> periods;
std::atomic<size_t> present = 0;
size_t last_period = 0;
bool speeds_up = false;
std::atomic<bool> is_alarm_due = false;
std::atomic<bool> is_alarm_seen = false;
std::atomic<int> reads_after_alarm = 0;
std::atomic<int> alarm_descriptor = -1;

int64_t true_time() {
  timespec time{};
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

/// An approximation: the server must not rely on the counter's step being as long as the suspend.
int64_t ticks_in(int64_t nanoseconds) {
  const int64_t first_time = true_time();
  const uint64_t first_tick = kymo_ticks_();
  usleep(20'000);
  const auto ticks = static_cast<double>(kymo_ticks_() - first_tick);
  return static_cast<int64_t>(ticks / static_cast<double>(true_time() - first_time) * static_cast<double>(nanoseconds));
}

ClockOffsets before_suspend(int64_t length) {
  return {-ticks_in(length), -length};
}

}  // namespace

bool prepare(std::string_view change) {
  last_period = 1;
  if (change == "suspend") {
    periods[0] = before_suspend(20 * kSecond);
  } else if (change == "short-suspend") {
    periods[0] = before_suspend(kSecond / 20);
  } else if (change == "two-suspends") {
    periods = {before_suspend(30 * kSecond), before_suspend(10 * kSecond)};
    last_period = 2;
  } else if (change == "suspend-with-reset") {
    periods[0] = {int64_t{1} << 50U, -20 * kSecond};
  } else if (change == "suspend-without-counter") {
    periods[0] = {0, -20 * kSecond};
  } else if (change == "jump") {
    periods[0] = {-(int64_t{1} << 50U)};
  } else if (change == "migration") {
    periods[0] = {int64_t{1} << 50U, 0, kymo_ticks_()};
  } else {
    speeds_up = change == "rate";
    return speeds_up || change == "none";
  }
  return true;
}

void step() {
  if (present == last_period) return;
  if (speeds_up) periods[present + 1].faster_since = kymo_ticks_();
  ++present;
}

void announce_resume() {
  // The server's descriptors are out of this thread's reach, but it looks at the alarm whenever it polls.
  is_alarm_due = true;
  while (reads_after_alarm == 0) usleep(100);
}

}  // namespace machine

uint64_t simulated_ticks() {
  const machine::ClockOffsets& offsets = machine::periods[machine::present];
  const uint64_t ticks = kymo_ticks_();
  const int64_t gained = offsets.faster_since != 0 ? static_cast<int64_t>(ticks - offsets.faster_since) / 4 : 0;
  return ticks + static_cast<uint64_t>(offsets.extra_ticks + gained);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  using namespace machine;
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock != CLOCK_BOOTTIME) return result;
  const int64_t changed = time->tv_sec * kSecond + time->tv_nsec + periods[present].extra_boottime;
  *time = {changed / kSecond, changed % kSecond};
  if (is_alarm_seen) ++reads_after_alarm;
  return result;
}

/// Notes a timer that the kernel would cancel at a resume.
extern "C" int timerfd_settime(int descriptor, int flags, const itimerspec* value, itimerspec* previous) noexcept {
  const auto result = static_cast<int>(syscall(SYS_timerfd_settime, descriptor, flags, value, previous));
  if (result == 0 && flags == (TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET)) machine::alarm_descriptor = descriptor;
  return result;
}

/// To announce a resume, that timer is made to expire, on the thread that has its descriptor.
extern "C" int poll(pollfd* entries, nfds_t count, int timeout_ms) {
  using namespace machine;
  pollfd* alarm = nullptr;
  for (pollfd* entry = entries; entry != entries + count; ++entry) {
    if (entry->fd >= 0 && entry->fd == alarm_descriptor) alarm = entry;
  }
  for (int waited_ms = 0;; ++waited_ms) {
    const timespec slice{0, timeout_ms != 0 ? kSecond / 1000 : 0};
    const int ready = ppoll(entries, count, &slice, nullptr);
    if (alarm != nullptr && is_alarm_due.exchange(false)) {
      const itimerspec long_ago{{}, {1, 0}};
      syscall(SYS_timerfd_settime, alarm->fd, TFD_TIMER_ABSTIME, &long_ago, nullptr);
      const int woken = ppoll(entries, count, nullptr, nullptr);
      is_alarm_seen = true;
      return woken;
    }
    if (ready != 0 || (timeout_ms >= 0 && waited_ms + 1 >= timeout_ms)) return ready;
  }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
