#pragma once

#include "server/connection.hpp"
#include "server/listener.hpp"
#include "server/observer.hpp"

namespace kymo::server {

/// The server's thread: it encodes, accepts clients, and feeds every connection.
///
/// While anyone is connected it works in rounds. A round brings all events from before its start into the history, and
/// its watermark tells readers that they have everything up to then. With nobody connected there is no timer.
class Service {
 public:
  Service(Recording& recording, const Settings& settings)
      : recording_(recording), settings_(settings), observer_(recording, settings) {}

  // Callers take turns at `start`, `stop` and `abandon`. `flush` and `readers` may be called at any time.

  bool start();
  void stop(Ending ending);
  void flush();
  /// In a forked child, which has the descriptors but not the thread.
  void abandon();

  [[nodiscard]] bool is_running() const { return running_; }
  [[nodiscard]] int readers() const { return readers_; }

 private:
  static constexpr size_t kMaxConnections = 32;

  void open_outlets();
  void close_all();
  void run();
  void take_requests();
  void observe();
  Encoder::Progress encode();
  void serve();
  void update_readers();
  void acknowledge_flushes();
  int timeout_ms(Encoder::Progress progress);
  void wait(Encoder::Progress progress);
  void accept();
  uint64_t request_round();

  Recording& recording_;
  const Settings& settings_;
  pthread_t thread_{};
  std::atomic<bool> running_ = false;
  std::atomic<int> readers_ = 0;

  // Requests from the program.
  Mutex mutex_;
  Condition flushed_;
  std::atomic<Ending> stop_request_ = Ending::none;
  std::atomic<uint64_t> flushes_asked_ = 0;
  uint64_t flushes_done_ = 0;

  // The thread's own.
  Observer observer_;
  bool observer_is_woken_ = false;
  Listener listener_;
  Nanos accept_again_at_ = 0;
  std::array<Connection, kMaxConnections> connections_;
  bool stopping_ = false;
  uint64_t flushes_seen_ = 0;
  uint64_t flush_round_ = 0;  // 0 when no flush is waiting
  uint64_t flush_position_ = 0;
  uint64_t rounds_started_ = 0;
  uint64_t rounds_wanted_ = 0;
  Nanos round_time_ = 0;
  Watermark watermark_;
};

}  // namespace kymo::server
