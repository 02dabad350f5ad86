// What the server may do without being killed by a seccomp filter. A filter may kill the program for a call that only
// Kymo makes.
//
// Each feature is a set of system calls, which server/platform/linux/sandbox/feature_calls.cpp lists. Code that makes a
// system call asks `may_use` for its feature first, and a new system call is added to that list.
#pragma once

#include <atomic>
#include <cstdint>

namespace kymo::server {

enum class Feature : uint8_t {
  recording,  // what any thread that records needs: signal masks, futexes and memory
  priority_inheritance,
  warnings,
  reading_files,
  thread_names,
  wakeup,
  shared_mapping,
  crash_handlers,
  memory_locking,
  threads,
  scheduling,  // a thread's policy, priority and cores
  serving,     // the loop of the server's thread
  close_range,
  unshare_descriptors,
  writing_files,
  streaming,  // on a socket that is open
  unix_sockets,
  listening,
  ipv6,
  accepting,
  calling,   // a recorder, over TCP
  handover,  // of descriptors, from one thread of the server's to the next
  timerfd,
  perf_events,
  cpu_timers,
};

/// One bit for each feature.
using Features = uint32_t;

constexpr Features set_of(Feature feature) {
  return Features{1} << static_cast<unsigned>(feature);
}

/// What the filter of any thread of the program forbids.
inline constinit std::atomic<Features> forbidden_in_program = 0;
/// A filter that a thread installs for itself alone does not reach the server's threads that already run.
inline constinit std::atomic<Features> forbidden_in_server = 0;

/// The calling thread's id if the server started the thread, and otherwise 0.
inline constinit thread_local int server_thread_id __attribute__((tls_model("initial-exec"))) = 0;

/// Whether the calling thread may use all of these features.
template <typename... Each>
bool may_use(Each... features) {
  return ((server_thread_id != 0 ? forbidden_in_server : forbidden_in_program) & (set_of(features) | ...)) == 0;
}

}  // namespace kymo::server
