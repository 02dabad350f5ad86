// The life of the server in its process: first use, the ends of threads, fork and exit.
#pragma once

#include "server/record/recording.hpp"

namespace kymo::server {

/// A thread's lanes, and the recording that they belong to.
struct ThreadState {
  Lane* lane = nullptr;
  Lane* interrupt_lane = nullptr;
  Recording* recording = nullptr;
  uint32_t pauses = 0;      // how many of the recording's pauses this thread has reported
  uint32_t interrupts = 0;  // KYMO_INTERRUPT scopes that it is in
  bool is_waiting = false;  // inside a wait that the program itself records
  bool has_ended = false;   // its thread key's destructor has run, so nothing would close a new lane
  void* signal_stack = nullptr;
  Ticks dropping_since{};  // 0 unless it is a real-time thread that finds no room
  // For `note_core`.
  uint32_t core = kNoCore;
  uint32_t core_checks = 0;
  Nanos core_checks_since = 0;
};

extern constinit thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

/// Installs the handlers for fork, quick_exit and the ends of threads. Called once, as early as possible, in the copy
/// of the library that serves the process.
void prepare_process();

/// Gives the calling thread a lane, starting the server if this is its first use. Returns false when it gets none.
bool attach_thread();
/// Gives the calling thread a lane for its signal handlers. They cannot start a thread, so their events wait for other
/// code to start the server.
bool attach_interrupts();
/// Turns recording off for the calling thread, and returns what `kymo_thread_v1` was.
kymo_lane_v1* never_record_this_thread();
/// Sends the calling thread's events through the library, and returns what `kymo_thread_v1` was.
kymo_lane_v1* leave_inline_path();

/// Writes a begin or an end that has found no room on the inline path. Returns false when nothing is being recorded.
bool record_word(Symbol word);

/// Observes which core the calling thread is on, where perf events are not used. Called at an event of the thread,
/// which must have a lane.
void note_core();

bool start_server();
void stop_server();
void flush_server();
void set_paused(bool paused);
bool is_recording();
int count_receivers();
/// Returns the recording, after starting the server as a first event would. Null if there can be no recording.
Recording* started_recording();

}  // namespace kymo::server
