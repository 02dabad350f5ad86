// Gives each of the program's threads a lane at its first event, and closes the lane when the thread ends.

#include <algorithm>

#include "server/api/runtime_state.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/crashes.hpp"
#include "server/platform/exit_watcher.hpp"
#include "server/platform/process.hpp"
#include "server/platform/sanitizer.hpp"

__thread kymo_lane_v1* kymo_thread_v1 __attribute__((tls_model("initial-exec"))) = &kymo::server::unattached_lane;

namespace kymo::server {
namespace {

constinit unsigned char beyond_any_limit = 0;

void close_lane(Recording& recording, Lane* lane) {
  if (lane == nullptr) return;
  recording.encoder.close(*lane);
  recording.lanes.release(*lane);
}

/// Needs the runtime's lock.
Lane* open_lane(bool is_for_interrupts) {
  Recording& recording = *runtime.recording;
  const bool has_memory = recording.encoder.reserve_lane(std::min(recording.lanes.count(), kMaxLanes - 1));
  Lane* lane = has_memory ? recording.lanes.claim(is_for_interrupts) : nullptr;
  if (lane == nullptr && !is_for_interrupts && has_memory && may_use(Feature::wakeup)) {
    // A thread whose first event was a signal, after its destructors, has left its lane behind.
    for (uint32_t index = 0; index < recording.lanes.count(); ++index) {
      Lane& left = recording.lanes[index];
      if (!left.is_for_interrupts && !has_thread_sanitizer()) continue;
      if (!thread_exists(static_cast<int>(left.system_thread)) && left.thread != 0) close_lane(recording, &left);
    }
    lane = recording.lanes.claim(false);
  }
  if (lane == nullptr) {
    if (!std::exchange(runtime.warned_of_threads, true))
      warn("threads beyond %u at once are not recorded%s", recording.lanes.count(),
           recording.lanes.count() < kMaxLanes ? ": there is no memory for them" : "");
    return nullptr;
  }
  recording.encoder.open(*lane, runtime.forking_thread_pid != 0 && runtime.forking_thread_pid == current_thread_id());
  // ThreadSanitizer drops its state of a thread at the start of the last round of destructors, and crashes on any lock
  // after that. So there a lane that may have been opened during those rounds is left behind too.
  if (!has_thread_sanitizer() || (!is_for_interrupts && !this_thread.has_ended)) runtime.thread_key.set(&runtime);
  this_thread.recording = &recording;
  return lane;
}

}  // namespace

constinit kymo_lane_v1 unattached_lane{&beyond_any_limit, 1};
constinit kymo_lane_v1 disabled_lane{nullptr, 0};
constinit thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

void detach_thread(void* round) {
  if (is_retired()) return;
  // Waiting one round lets the destructors of other keys record on this lane.
  if (round == &runtime && !has_thread_sanitizer()) {
    runtime.thread_key.set(&this_thread);
    return;
  }
  // The C library is about to block all signals for good too. A handler's events would come too late for this thread.
  block_signals_for_good();
  const SignalGuard signal_guard;
  const ThreadState attachment = std::exchange(this_thread, {.has_ended = true});
  kymo_thread_v1 = &unattached_lane;
  if (attachment.core != kNoCore)
    attachment.recording->observation_queue.add(
        {Observed::died, now(), static_cast<uint32_t>(process_id()), attachment.lane->system_thread});
  if (attachment.recording != nullptr) {
    close_lane(*attachment.recording, attachment.lane);
    close_lane(*attachment.recording, attachment.interrupt_lane);
  }
  drop_signal_stack(attachment.signal_stack);
  const RuntimeLock lock;
  note_thread_end();
  keep_exit_possible();
}

bool attach_thread() {
  if (is_retired()) never_record_this_thread();
  if (kymo_thread_v1 == &disabled_lane) return false;
  RuntimeLock lock;
  // A child of vfork would leave its parent with a server whose thread has gone.
  if (runtime.pid != process_id()) return false;
  lock.lane = &disabled_lane;
  if (!configure()) return false;
  if (!runtime.stopped) start_locked(StartCause::event);
  this_thread.lane = open_lane(false);
  if (this_thread.lane == nullptr) return false;
  this_thread.pauses = runtime.recording->pauses;
  if (is_real_time()) {
    runtime.recording->lanes.pool().note_real_time_thread();
    runtime.recording->wakeup.force_signal();
  }
  if (this_thread.signal_stack == nullptr) this_thread.signal_stack = add_signal_stack();
  lock.lane = &this_thread.lane->hot;
  return true;
}

bool attach_interrupts() {
  if (is_retired()) return false;
  const Lock lock(runtime.mutex);
  if (!configure()) return false;
  runtime.recording->set_paused_for(PauseReason::stopped, runtime.stopped);
  this_thread.interrupt_lane = open_lane(true);
  return this_thread.interrupt_lane != nullptr;
}

kymo_lane_v1* never_record_this_thread() {
  return std::exchange(kymo_thread_v1, &disabled_lane);
}

kymo_lane_v1* leave_inline_path() {
  return kymo_thread_v1 != &disabled_lane ? std::exchange(kymo_thread_v1, &unattached_lane) : &disabled_lane;
}

void note_core() {
  // At this rate, the way through the library takes some 0.3% of the thread's time.
  constexpr uint32_t kChecks = 64;
  constexpr Nanos kLeastInterval = 5 * kMicrosecond;
  Recording& recording = *this_thread.recording;
  const uint32_t core = std::min(current_core(), kNoCore);
  if (std::exchange(this_thread.core, core) != core) {
    const SignalGuard signal_guard;
    recording.observation_queue.add({Observed::seen, now(), static_cast<uint32_t>(process_id()),
                                     this_thread.lane->system_thread, core, Observation::kRunning});
    if (recording.observation_queue.is_filling()) recording.wakeup.signal();
  }
  if (this_thread.core_checks++ == 0) this_thread.core_checks_since = now();
  if (this_thread.core_checks < kChecks) return;
  this_thread.core_checks = 0;
  if (now() - this_thread.core_checks_since >= kChecks * kLeastInterval) return;
  const SignalGuard signal_guard;
  recording.lanes.stop_noting_core(*this_thread.lane);
}

}  // namespace kymo::server
