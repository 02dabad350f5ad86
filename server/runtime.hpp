// The life of the server in its process: first use, the ends of threads, fork and exit.
#pragma once

#include "server/recording.hpp"

namespace kymo::server {

/// A thread's lane, and the recording that it belongs to.
struct Attachment {
  Lane* lane = nullptr;
  Recording* recording = nullptr;
  uint32_t pauses = 0;  // of the recording's, how many this thread has reported
  // While it notes its core.
  uint32_t core = kNoCore;
  uint32_t looks = 0;
  Nanos looking_since = 0;
};

extern constinit thread_local Attachment this_thread __attribute__((tls_model("initial-exec")));

/// Gives the calling thread a lane, starting the server if this is its first use. Returns false when it gets none.
bool attach_thread();

/// Writes a begin or an end that has found no room on the inline path. Returns false when nothing is being recorded.
bool record_word(Symbol word);

/// At an event of the calling thread, which has a lane.
void note_core();

bool start_server();
void stop_server();
void flush_server();
void set_paused(bool paused);
int count_readers();

}  // namespace kymo::server
