// The life of the server in its process: first use, the ends of threads, fork and exit.
#pragma once

#include "server/record/recording.hpp"

namespace kymo::server {

/// A thread's lanes, and the recording that they belong to.
struct ThreadState {
  Lane* lane = nullptr;
  Lane* interrupt_lane = nullptr;
  Recording* recording = nullptr;
  uint32_t pauses = 0;      // of the recording's, how many this thread has reported
  uint32_t interrupts = 0;  // KYMO_INTERRUPT scopes that it is in
  bool is_waiting = false;  // by the program's own word
  bool has_ended = false;   // so that nothing would close a new lane
  void* signal_stack = nullptr;
  Ticks dropping_since{};  // 0 unless it is a real-time thread that finds no room
  // While it notes its core.
  uint32_t core = kNoCore;
  uint32_t looks = 0;
  Nanos looking_since = 0;
};

extern constinit thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

/// Once, as early as can be, for the copy of the library that serves the process.
void prepare_process();

/// Gives the calling thread a lane, starting the server if this is its first use. Returns false when it gets none.
bool attach_thread();
/// The same for its signal handlers. They cannot start a thread, so their events wait for another to start the server.
bool attach_interrupts();
/// Returns what `kymo_thread_v1` was.
kymo_lane_v1* never_record_this_thread();
/// Sends the calling thread's events through the library, and returns what `kymo_thread_v1` was.
kymo_lane_v1* leave_inline_path();

/// Writes a begin or an end that has found no room on the inline path. Returns false when nothing is being recorded.
bool record_word(Symbol word);

/// At an event of the calling thread, which has a lane.
void note_core();

/// What to do if the server's connections cannot be kept open without its thread.
enum class WhenBusy { stop, give_up };
/// Ends the server's thread, does the work, and starts another. It does nothing where there is no such thread.
void without_server_thread(WhenBusy when_busy, Callback<> work);
/// Gives up whatever a new seccomp filter forbids, and then has `install` called.
void around_new_filter(Features forbidden, bool is_for_all_threads, Callback<> install);

bool start_server();
void stop_server();
void flush_server();
void set_paused(bool paused);
bool is_recording();
int count_receivers();
/// Null if there is none and can be none.
Recording* started_recording();

}  // namespace kymo::server
