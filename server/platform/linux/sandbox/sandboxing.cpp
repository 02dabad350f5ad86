#include "server/platform/linux/sandbox/sandboxing.hpp"

#include <unistd.h>

#include "server/api/runtime_state.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/crashes.hpp"
#include "server/platform/sandbox.hpp"

namespace kymo::server {
namespace {

/// Sends everything, and stops for good.
void retire(Feature forbidden) {
  stop_recording(Ending::server_stopped);
  const RuntimeLock lock;
  if (!is_switched_off()) warn("not recording from here on: %s", ForbiddenReason(forbidden).text);
  stop_catching_crashes();
  forbidden_in_program = forbidden_in_server = ~Features{0};
}

/// A thread that has been joined still counts for a moment, and under a debugger for longer.
void wait_until_gone(int thread) {
  const Nanos deadline = now() + 5 * kSecond;
  while (may_use(Feature::wakeup) && thread_exists(thread) && now() < deadline) nap(100 * kMicrosecond);
}

}  // namespace

void without_server_thread(WhenBusy when_busy, Callback<> work) {
  const RuntimeLock lock;
  Service* service = runtime.service;
  if (service == nullptr || !service->is_running() || runtime.stopped) return;
  const int thread = service->thread_id();
  if (!service->suspend()) {
    if (when_busy == WhenBusy::give_up) return;
    runtime.recording->set_paused_for(PauseReason::stopped, true);
    service->stop(Ending::server_stopped);
    join_if_stopped();
  }
  wait_until_gone(thread);
  work();
  start_locked(StartCause::resumption);
}

void around_new_filter(Features forbidden, bool is_for_all_threads, Callback<> install) {
  const auto forbids = [&](auto... features) { return (forbidden & (set_of(features) | ...)) != 0; };
  // A child of vfork shares these variables, but not the filter.
  if (forbidden == 0 || runtime.pid != getpid()) return install();
  std::optional<Feature> missing;
  Service* paused = nullptr;
  {
    const RuntimeLock lock;
    // The user has asked for this program's events, and this is the last chance to reach the launcher.
    if (is_launched() && !runtime.stopped && !forbids(Feature::recording) &&
        forbids(Feature::unix_sockets, Feature::threads, Feature::serving))
      start_locked(StartCause::event);
    if (Service* service = runtime.service; service != nullptr && service->is_running()) paused = service;
    if (forbids(Feature::recording)) {
      missing = Feature::recording;
    } else if (forbids(Feature::serving) && (is_for_all_threads || paused == nullptr)) {
      missing = Feature::serving;
    } else if (paused != nullptr && !paused->pause(forbidden, is_for_all_threads)) {
      missing = Feature::accepting;
    } else {
      if (forbids(Feature::crash_handlers)) stop_catching_crashes();
      pass_on_warnings();
      forbidden_in_program |= forbidden;
      if (is_for_all_threads) forbidden_in_server |= forbidden;
    }
  }
  // With no lock held, since the filter may forbid the futex call that passes a lock to a waiter.
  if (missing) retire(*missing);
  install();
  if (!missing && paused != nullptr) paused->resume();
}

}  // namespace kymo::server
