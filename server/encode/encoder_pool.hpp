#pragma once

#include "server/record/recording.hpp"

namespace kymo::server {

/// Further threads that encode, where there are cores to spare and the server's own falls behind. Without them the
/// program's threads would have to. Each ends soon after it was last needed. Only the server's thread calls this.
class EncoderPool {
 public:
  explicit EncoderPool(Recording& recording) : recording_(recording) {}

  /// Starts one more, if one is needed and allowed.
  void call();
  /// Waits for all to end.
  void dismiss();

 private:
  struct Worker {
    EncoderPool* all = nullptr;  // null unless there is a thread to join
    BackgroundThread thread;
    std::atomic<bool> has_ended = false;
  };

  void work();

  Recording& recording_;
  std::array<Worker, kMostEncoders - 1> workers_;
  Nanos next_call_ = 0;
  std::atomic<bool> are_dismissed_ = false;
};

}  // namespace kymo::server
