// The server's process-wide state, and the lock around it. Only four files include this. runtime.cpp starts and stops
// the server, and thread_attachment.cpp gives threads their lanes. Under server/platform/linux, fork_handlers.cpp
// follows fork, and sandbox/sandboxing.cpp gives way to namespaces and seccomp filters.
#pragma once

#include "server/api/runtime.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/signals.hpp"
#include "server/transport/service.hpp"

namespace kymo::server {

struct Runtime {
  Mutex mutex;
  bool is_prepared = false;
  bool configured = false;
  bool has_failed = false;
  bool stopped = false;  // by kymo_stop or a failure, so an event does not start the server
  bool paused = false;
  bool exited = false;
  bool warned_of_threads = false;
  bool has_no_thread = false;   // it records without a server thread, and writes the history when it stops
  bool spares_threads = false;  // only kymo_start may start a server thread
  int pid = 0;                  // differs from process_id() in a child that has run no fork handlers
  int forking_thread_pid = 0;   // in a forked child, its pid: the thread with that id is inside the parent's zones
  ThreadKey thread_key;
  Settings* settings = nullptr;
  Recording* recording = nullptr;
  std::atomic<Service*> service = nullptr;
  // The arena's memfd, until the server has started.
  int mapping = -1;
  FileIdentity mapping_identity;
  // In a forked child.
  Storage<uint8_t> inherited_sites;
  size_t inherited_bytes = 0;
};

extern constinit Runtime runtime;

/// Lanes without room, which nothing is ever written to. The inline path calls into the library for a thread that has
/// the first, and drops the events of a thread that has the second.
extern constinit kymo_lane_v1 unattached_lane;
extern constinit kymo_lane_v1 disabled_lane;

/// A seccomp filter forbids what recording needs. From then on, no entry to the library makes a system call.
inline bool is_retired() {
  return (forbidden_in_program & set_of(Feature::recording)) != 0;
}

/// Holds the runtime's mutex. Meanwhile the thread records nothing, because starting or joining a thread may call a
/// malloc that the program has put zones in.
class RuntimeLock {
 public:
  RuntimeLock() = default;
  ~RuntimeLock() { kymo_thread_v1 = lane; }
  RuntimeLock(const RuntimeLock&) = delete;
  RuntimeLock& operator=(const RuntimeLock&) = delete;

 private:
  SignalGuard signal_guard_;
  Lock lock_{runtime.mutex};

 public:
  kymo_lane_v1* lane = std::exchange(kymo_thread_v1, &disabled_lane);  // the thread's lane once the lock is released
};

enum class StartCause { event, request, resumption };

// These need the runtime's mutex.

/// Reads the settings and creates the recording, if that is still to do. Returns false if there can be no recording.
bool configure();
/// Returns whether the server's thread runs. Where no thread can be started, events are kept all the same.
bool start_locked(StartCause start_cause);
/// Joins the server's thread if it has stopped.
void join_if_stopped();
/// Makes sure that the server's thread does not keep the process alive once the program's threads have all ended.
void keep_exit_possible();
/// Closes the arena's memfd, unless the program has reused its number.
void close_mapping();

// These take the mutex themselves.

/// Sends everything, and ends the server's thread.
void stop_recording(Ending ending);
/// The destructor of `Runtime::thread_key`, which closes the lanes of a thread that ends.
void detach_thread(void* round);

}  // namespace kymo::server
