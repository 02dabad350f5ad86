#include "server/observe/timer_sampler.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "server/observe/sources/procfs.hpp"
#include "server/observe/sources/return_address.hpp"
#include "server/observe/sources/sample_ring.hpp"
#include "server/platform/features.hpp"
#include "server/platform/memory.hpp"
#include "server/platform/sanitizer.hpp"

namespace kymo::server {
namespace {

namespace timers = sources::cpu_timers;

constinit std::atomic<ObservationQueue*> handlers_queue = nullptr;
constinit std::atomic<bool> samples_user_code = false;
/// A handler may still be running after `stop`, so this is never unmapped. A later ring replaces it in place.
constinit std::atomic<uint8_t*> shared_ring = nullptr;
constexpr size_t kSharedRingBytes = sizeof(sources::SampleRingHeader) + (size_t{1} << 20U);

struct FrameLink {
  uint64_t outer;
  uint64_t address;
};

FrameLink innermost([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return {static_cast<uint64_t>(context.uc_mcontext.gregs[REG_RBP]),
          static_cast<uint64_t>(context.uc_mcontext.gregs[REG_RIP])};
#elif defined(__aarch64__)
  return {context.uc_mcontext.regs[29], context.uc_mcontext.pc};
#else
  return {};
#endif
}

void take_sample(const ucontext_t& context, Nanos weight, bool is_in_kernel) {
  if (!is_in_kernel && !samples_user_code) return;
  FrameLink link = innermost(context);
  std::array<uint64_t, ObservationQueue::kMostAddresses> addresses{kKernelFrames};
  size_t count = is_in_kernel ? 1 : 0;
  addresses[count++] = link.address;
  const pid_t pid = getpid();
  // Code without frame pointers leaves anything in that register, so the frames are read with a system call, which
  // cannot fault.
  for (uint64_t inner = 0; count < addresses.size() && link.outer > inner;
       addresses[count++] = sources::strip_signature(link.address) - 1) {
    const iovec to{&link, sizeof link};
    const iovec from{reinterpret_cast<void*>(inner = link.outer), sizeof link};
    if (process_vm_readv(pid, &to, 1, &from, 1, 0) != sizeof link || link.address <= 1) break;
  }
  handlers_queue.load()->add({.kind = Observed::sample,
                              .time = now(),
                              .pid = static_cast<uint32_t>(pid),
                              .thread = static_cast<uint32_t>(gettid()),
                              .number = weight,
                              .addresses = {addresses.data(), count}});
}

void share_sample(const ucontext_t& context, Nanos weight, bool is_in_kernel) {
  uint8_t* memory = shared_ring;
  if (!is_in_kernel || memory == nullptr) return;
  // The time of a sample that finds no room goes to a later one.
  static_cast<void>(
      sources::SampleRing({memory, kSharedRingBytes})
          .write_sample({.is_in_kernel = 1, .number = weight, .thread = static_cast<uint32_t>(gettid())}, context));
}

}  // namespace

bool TimerSampler::start(ObservationQueue& observation_queue, Nanos period, bool has_perf_events) {
  handlers_queue = &observation_queue;
  samples_user_code = !has_perf_events;
  return start_timers(period, take_sample);
}

void TimerSampler::start_shared(Nanos period) {
  samples_user_code = false;
  if (shared_ring == nullptr) shared_ring = static_cast<uint8_t*>(map_memory(kSharedRingBytes));
  if (shared_ring == nullptr) return;
  ring_descriptor_ = create_shared_memory(kSharedRingBytes);
  if (ring_descriptor_ < 0) return;
  // After a failure, the address may no longer be Kymo's.
  if (!map_at(shared_ring, kSharedRingBytes, ring_descriptor_, 0, IfMapped::replace)) shared_ring = nullptr;
  if (shared_ring == nullptr || !start_timers(period, share_sample)) abandon();
}

void TimerSampler::abandon() {
  if (ring_descriptor_ >= 0) close(std::exchange(ring_descriptor_, -1));
}

bool TimerSampler::start_timers(Nanos period, timers::OnSample on_sample) {
  has_scanned_ = false;
  timers::forget_threads();  // in a forked child, these are the parent's
  // The handler runs on the program's threads, under their filters. ThreadSanitizer must know of every handler.
  const bool is_allowed = ((forbidden_in_program | forbidden_in_server) & set_of(Feature::cpu_timers)) == 0;
  const timers::Clock clock = timers::harmless_clock(timers::uses_io_uring(getpid()));
  is_running_ = is_allowed && !has_thread_sanitizer() && (samples_user_code || clock == timers::Clock::total) &&
                timers::start(clock, period, on_sample);
  return is_running_;
}

void TimerSampler::observe_totals(Timer& timer, bool is_new, Observe observe) {
  const std::optional<sources::ThreadTimes> times = sources::read_times(getpid(), timer.thread);
  if (!times || std::exchange(timer.running, times->running) == times->running) return;
  const uint32_t code =
      (is_new ? Observation::kFromBirth : 0) | (timers::clock() == timers::Clock::total ? Observation::kTimer : 0);
  sources::observe_times(getpid(), timer.thread, *times, code, true, observe);
}

void TimerSampler::follow_threads(Observe observe) {
  const pid_t pid = getpid();
  timers::restore_handler();  // musl replaces it at the first pthread_cancel
  if (timers::clock() == timers::Clock::total && timers::uses_io_uring(pid))
    timers::limit_to(timers::harmless_clock(true));
  sources::visit_numbers("/proc/self/task", [&](int thread) {
    Timer* known =
        std::find_if(timers_.begin(), timers_.end(), [&](const Timer& timer) { return timer.thread == thread; });
    if (known != timers_.end()) {
      known->is_alive = true;
      if (samples_user_code) observe_totals(*known, false, observe);
    } else if (thread != gettid() && timers_.push({thread, true, -1})) {
      if (samples_user_code) sources::observe_thread(pid, thread, 0, now(), observe);
      if (samples_user_code) observe_totals(timers_.end()[-1], has_scanned_, observe);
      timers::add_thread(thread);
    }
  });
  size_t kept = 0;
  for (const Timer& timer : timers_) {
    if (timer.is_alive) {
      timers_[kept++] = {timer.thread, false, timer.running};
    } else {
      timers::remove_thread(timer.thread);
      if (samples_user_code)
        observe({Observed::died, now(), static_cast<uint32_t>(pid), static_cast<uint32_t>(timer.thread)});
    }
  }
  timers_.shorten(kept);
  has_scanned_ = true;
}

void TimerSampler::stop() {
  if (is_running_) timers::limit_to(timers::Clock::none);
  timers_.shorten(0);
  is_running_ = false;
  abandon();
}

}  // namespace kymo::server
