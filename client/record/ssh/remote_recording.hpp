// The near side of `--ssh`: has a relay record a target on another machine, and stands in for the program that it
// launches there.
//
// It has a thread of its own, since the program's output and its exit outlast the recording.
#pragma once

#include <deque>
#include <thread>

#include "client/capture/model/snapshot.hpp"
#include "client/record/launch/program.hpp"
#include "client/record/network/clock_probe.hpp"
#include "client/record/ssh/relayed_streams.hpp"
#include "client/record/ssh/ssh_process.hpp"
#include "client/record/ssh/stdio_forwarder.hpp"

namespace kymo::record {

/// Any thread may call its functions.
class RemoteRecording final : public Program {
 public:
  /// Starts ssh. What fails after that comes as the error of the last message. `on_exit` is called on its thread.
  static Result<std::unique_ptr<RemoteRecording>> start(const Target& target, bool is_live,
                                                        std::function<void()> on_exit);
  /// Sends what it has been asked to, and closes the connection. The relay then hangs up on the program.
  ~RemoteRecording() override;

  [[nodiscard]] int pid() const override { return far_pid_; }
  std::optional<ProgramExit> exit() override;
  void send(int signal) override { post_signal(signal, false); }
  void share_terminal_signal(int signal) override { post_signal(signal, true); }

  [[nodiscard]] const std::string& title() const { return title_; }
  /// Whether the relay has yet to start the recording. Until then, ssh may be asking for a password.
  [[nodiscard]] bool is_logging_in() const { return is_logging_in_; }
  [[nodiscard]] std::vector<std::string> survivors();

  // As those of Session.
  void set_parameter(const Stream& stream, std::string_view name, int64_t value);
  void note_stop();
  void finish();
  /// The user will not wait for the rest of the data.
  void give_up_soon();

  /// Readable while `take_messages` has something. RelayedStreams describes the messages.
  [[nodiscard]] int descriptor() const { return has_messages_.file().descriptor(); }
  std::deque<IngestMessage> take_messages();
  /// Nobody will take messages any more. The program and its output go on.
  void discard_messages();

 private:
  RemoteRecording(std::unique_ptr<SshProcess> ssh, RecordRequest request, std::function<void()> on_exit);

  void post(std::function<void()> task);
  void post_signal(int signal, bool is_for_group);

  // The rest runs on its thread.
  void run();
  /// Returns false when the conversation is over.
  bool step(PollSet& set);
  bool run_tasks();
  void send_request_if_due();
  Status take(const Chunk& chunk, Nanos time);
  Status take_message(RelayMessage message, ByteReader& in);
  std::optional<Error> failure();
  void end_recording(const std::string& error);
  void publish();
  void write_last_output();

  std::string title_;
  RecordRequest request_;
  std::function<void()> on_exit_;
  std::unique_ptr<SshProcess> ssh_;
  RelayLink& link_;
  StdioForwarder stdio_{link_};
  ClockProbe probe_{[this](Buffer& query) { link_.send_chunk(query.written()); }};
  RelayedStreams streams_;
  Nanos request_at_ = kEndOfTime;  // at the latest
  bool has_requested_ = false;
  bool has_ended_ = false;
  bool is_stopped_ = false;
  bool was_signalled_ = false;
  Nanos give_up_at_ = kEndOfTime;
  std::optional<ProgramExit> far_exit_;  // `exit` gives it once the program's output has been written
  Nanos exited_at_ = 0;

  std::atomic<int> far_pid_ = 0;
  std::atomic<bool> is_logging_in_ = true;
  std::atomic<size_t> message_bytes_ = 0;
  LoopWakeup wakeup_;
  LoopWakeup has_messages_;

  std::mutex shared_mutex_;  // for the members from here on
  std::vector<std::function<void()>> tasks_;
  std::deque<IngestMessage> messages_;
  bool discards_ = false;
  bool quits_ = false;
  std::optional<ProgramExit> published_exit_;
  std::vector<std::string> survivors_;

  std::thread thread_;
};

}  // namespace kymo::record
