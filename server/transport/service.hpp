// The event loop of the server's thread, which has all signals blocked. It polls plain sockets, because libuv aborts in
// a program that closes its descriptors. It sends every 25 ms, or at the longer interval that a launcher asks for: 500
// ms while nobody watches the capture.
#pragma once

#include "server/encode/encoder_pool.hpp"
#include "server/observe/observer.hpp"
#include "server/platform/features.hpp"
#include "server/platform/handover.hpp"
#include "server/platform/process.hpp"
#include "server/platform/resume_alarm.hpp"
#include "server/transport/connection.hpp"
#include "server/transport/listener.hpp"
#include "server/transport/recorder_call.hpp"

namespace kymo::server {

/// The server's thread: it encodes, accepts clients, and feeds every connection.
///
/// While anyone is connected it works in rounds. A round brings all events from before its start into the history, and
/// its watermark tells readers that they have everything up to then. With nobody connected and no budget
/// there is no timer.
class Service {
 public:
  Service(Recording& recording, const Settings& settings)
      : recording_(recording), settings_(settings), observer_(recording, settings), encoder_pool_(recording) {}

  // Calls to these must not overlap. They are defined in service_thread.cpp.

  enum class Start { running, no_thread, failed };
  /// `mapping` is the arena's descriptor, for a launcher, or -1. It stays the caller's. With `no_thread`, errno says
  /// why. After `suspend`, it goes on with the same connections.
  Start start(int mapping);
  /// Ends the thread, but no connection. Returns false, with the thread still running, if the connections cannot be
  /// kept.
  bool suspend();
  /// Where there is no thread: does on the calling thread what `start` and `stop` would.
  void finish_here(int mapping, Ending ending);
  /// Before a seccomp filter is installed. The thread gives up what is going to be forbidden, and then makes no system
  /// call until `resume`. Returns false if it cannot go on under that filter.
  bool pause(Features forbidden, bool is_filtered_too);
  void resume();
  /// Joins the thread, once it `has_stopped`.
  void join();
  /// In a forked child, which does not have the thread.
  void abandon();

  // These wait with no lock held, so they need no SignalGuard and may be in a signal handler.
  /// Asks the thread to send everything and end, and waits for that.
  void stop(Ending ending, int code = -1, Nanos deadline = kEndOfTime);
  void flush();

  [[nodiscard]] bool is_running() const { return phase_ == Phase::running && !is_inherited(); }
  /// A child of vfork or clone has this object, but not the thread.
  [[nodiscard]] bool is_inherited() const { return pid_ != process_id(); }
  [[nodiscard]] bool has_stopped() const { return phase_ == Phase::stopped; }
  [[nodiscard]] int thread_id() const { return thread_.id(); }
  [[nodiscard]] int receivers() const { return receivers_; }
  [[nodiscard]] bool is_recording() const { return recording_.lanes.recording(); }

 private:
  static constexpr size_t kMaxConnections = 32;
  enum class Phase { none, starting, running, stopped };

  std::array<int*, kMaxConnections + 1> descriptors();
  void prepare_to_start(int mapping);
  bool open_all();
  void open_readers();
  bool hand_over();
  /// The thread's side of `pause`.
  void stay_paused();
  void close_all();
  /// The body of the thread.
  void thread_main();
  void run();
  Connection* find_slot();
  void take_snapshot();
  [[nodiscard]] Nanos next_round() const;
  [[nodiscard]] bool is_any_open() const;
  bool report_losses();
  void take_requests();
  void update_clock(bool is_alarm_ready);
  void observe();
  Encoder::Progress encode();
  void serve();
  void update_readers();
  void acknowledge_flushes();
  int timeout_ms(Encoder::Progress progress);
  void wait(Encoder::Progress progress);
  void accept();
  [[nodiscard]] Nanos next_call() const;
  void call_recorder();
  uint64_t request_round();

  Recording& recording_;
  const Settings& settings_;
  BackgroundThread thread_;
  const int pid_ = process_id();
  int mapping_ = -1;
  bool shares_descriptors_ = true;
  bool has_run_ = false;
  bool is_suspended_ = false;
  bool runs_on_caller_ = false;
  Handover handover_;
  PriorityBoost start_boost_;
  std::atomic<Phase> phase_ = Phase::none;
  std::atomic<int> receivers_ = 0;

  // Requests from the program.
  Notifier state_changed_;
  std::atomic<Ending> stop_request_ = Ending::none;
  std::atomic<int> stop_code_ = -1;
  std::atomic<bool> suspend_request_ = false;
  enum class PauseState { none, asked, kept, refused };
  std::atomic<PauseState> pause_state_ = PauseState::none;
  Features pending_forbidden_ = 0;
  bool is_filter_coming_here_ = false;
  std::atomic<uint64_t> flushes_asked_ = 0;
  std::atomic<uint64_t> flushes_done_ = 0;

  // The thread's own.
  Observer observer_;
  EncoderPool encoder_pool_;
  bool observer_is_woken_ = false;
  ResumeAlarm resume_alarm_;
  Listener listener_;
  RecorderCall recorder_call_;
  Nanos accept_again_at_ = 0;
  std::array<Connection, kMaxConnections> connections_;
  int readers_ = 0;  // the receivers and the snapshots
  int snapshot_number_ = 0;
  Nanos launcher_interval_ = 0;
  bool stopping_ = false;
  uint64_t last_round_ = 0;  // the round that a stop waits for
  uint64_t flushes_seen_ = 0;
  uint64_t flush_round_ = 0;  // 0 when no flush is waiting
  uint64_t flush_position_ = 0;
  Nanos flush_time_ = 0;
  uint64_t rounds_started_ = 0;
  uint64_t rounds_wanted_ = 0;
  Nanos round_time_ = 0;
  uint64_t last_full_round_ = 0;  // the latest that somebody waits for, as in a flush
  Watermark watermark_;
};

}  // namespace kymo::server
