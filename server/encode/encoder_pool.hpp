#pragma once

#include "server/platform/threads.hpp"
#include "server/record/recording.hpp"

namespace kymo::server {

/// Extra encoder threads, for when there are cores to spare and the server's thread falls behind, so that the program's
/// threads need not help. One is started when a third of the page pool is full. Each ends after 200 ms without work, so
/// a quiet program has no extra threads. Only the server's thread uses this class.
class EncoderPool {
 public:
  explicit EncoderPool(Recording& recording) : recording_(recording) {}

  /// Starts one more thread, if one is needed and allowed.
  void grow();
  /// Tells all the threads to end, and joins them.
  void stop_threads();

 private:
  struct Worker {
    EncoderPool* pool = nullptr;  // null unless there is a thread to join
    BackgroundThread thread;
    std::atomic<bool> has_ended = false;
  };

  void work();

  Recording& recording_;
  std::array<Worker, kMostEncoders - 1> workers_;
  Nanos next_call_ = 0;
  std::atomic<bool> are_stopping_ = false;
};

}  // namespace kymo::server
