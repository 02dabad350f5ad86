// Keeps a forked child's events out of its parent's recording.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "server/api/function_table.hpp"
#include "server/api/runtime_state.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/exit_watcher.hpp"
#include "server/platform/process.hpp"
#include "server/platform/sanitizer.hpp"

namespace kymo::server {
namespace {

constinit thread_local bool is_forking __attribute__((tls_model("initial-exec"))) = false;

// What the forking thread gets back afterwards. The runtime's mutex guards these.
constinit kymo_lane_v1* forking_lane = nullptr;
constinit sigset_t forking_signals{};

/// Drops the thread's events until the fork is over. Otherwise other libraries' fork handlers, and signal handlers,
/// would record on a lane that two processes share.
void before_fork() {
  is_forking = !is_retired();
  if (!is_forking) return;
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  runtime.mutex.lock();
  function_table_mutex.lock();
  if (runtime.recording != nullptr) runtime.recording->sites.mutex().lock();
  forking_signals = previous;
  forking_lane = std::exchange(kymo_thread_v1, &disabled_lane);
}

void after_fork_in_parent() {
  if (!is_forking) return;
  const sigset_t signals = forking_signals;
  kymo_thread_v1 = forking_lane;
  if (runtime.recording != nullptr) runtime.recording->sites.mutex().unlock();
  function_table_mutex.unlock();
  runtime.mutex.unlock();
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

/// The child is a new stream, which starts at its own first event. It keeps only the sites.
void after_fork_in_child() {
  if (!is_forking) return;
  const int error = errno;
  this_thread = {.signal_stack = this_thread.signal_stack};
  forking_lane = &unattached_lane;
  runtime.pid = getpid();
  forget_warnings();
  forget_exit_watcher();
  runtime.has_no_thread = runtime.spares_threads = false;
  if (runtime.thread_key) runtime.thread_key.set(&runtime);
  if (Recording* parent = std::exchange(runtime.recording, nullptr)) {
    parent->sites.mutex().unlock();
    runtime.service.exchange(nullptr)->abandon();
    close_mapping();
    const Bytes sites = parent->sites.all_records();
    // ThreadSanitizer kills a child that starts a thread, if its parent had several.
    runtime.has_failed = has_thread_sanitizer() || !runtime.inherited_sites.reserve(sites.size());
    runtime.inherited_bytes = runtime.has_failed ? 0 : sites.size();
    std::copy_n(sites.data(), runtime.inherited_bytes, runtime.inherited_sites.data());
    parent->arena.disown();
    runtime.forking_thread_pid = getpid();
  }
  if (Settings* settings = runtime.settings) {
    settings->output_is_taken = std::strstr(settings->output.data(), "%p") == nullptr;
    settings->address.port = 0;  // a fixed port is the parent's
  } else {
    disclaim_output();
  }
  errno = error;
  after_fork_in_parent();
}

}  // namespace

void install_fork_handlers() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

}  // namespace kymo::server
