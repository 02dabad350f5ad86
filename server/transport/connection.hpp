// Sends the stream of format.hpp to one reader, from that reader's own cursor in the history.
#pragma once

#include "server/platform/descriptors.hpp"
#include "server/record/recording.hpp"

namespace kymo::server {

/// A moment at which every earlier event had reached the history.
struct Watermark {
  uint64_t round = 0;
  Nanos time = 0;
  uint64_t position = 0;
};

/// One reader of the stream: a client, the launcher, the output file or a snapshot. Only the server's thread uses it,
/// and it never waits for a socket.
class Connection {
 public:
  enum class Peer { client, launcher, file, snapshot };

  /// What a client's hello must match.
  struct Credentials {
    std::string_view token;
    Nanos start;
  };

  /// A client must first say hello with the token. The others are trusted.
  void open(int descriptor, Peer peer, const ObserveOptions& observe_options = {.charts = 0});
  /// For a socket that is connecting to a recorder, which gets this hello and must then act as a client.
  void open_call(int descriptor, const HelloRecord& hello);
  /// A snapshot is bookmarked at the hitch, and goes on for a while after it.
  void bookmark(const Hitch& hitch);
  void close();
  /// In a forked child, where the descriptor is still the parent's connection.
  void abandon() { close_descriptor(descriptor_); }

  /// For a Handover, which gives the descriptor another number.
  int& descriptor_to_hand_over() { return descriptor_; }
  /// For a reader that should have had the whole stream, but is opened late: what it has missed becomes a gap.
  void expect_whole_stream(Nanos start) { reached_ = {.start = start}; }

  /// Reads what the peer has sent.
  void receive(const Credentials& credentials);
  /// Says which process this is, for a connection that `is_measuring` or `is_admitted`, unless it has done so.
  void introduce(const Recording& recording);
  /// Starts the stream, for a connection that `is_admitted`. Returns where chunks go that must come before the history.
  ByteWriter& start(Recording& recording);
  /// Sends what the descriptor will take.
  void send(Recording& recording, const Watermark& watermark);
  /// Ends the stream at the watermark of `round`.
  void finish(Ending ending, uint64_t round, int code = -1);
  /// Gives up on a peer that has been silent for too long in its present state.
  void check_deadline(Nanos time);

  [[nodiscard]] bool is_open() const { return state_ != State::closed; }
  /// Whether the peer has yet to show the token. Such a connection may be closed to make room for a new one.
  [[nodiscard]] bool is_unauthenticated() const { return is_open() && is_unauthenticated_; }
  [[nodiscard]] bool is_resuming() const { return reached_.start != 0; }
  [[nodiscard]] Peer peer() const { return peer_; }
  /// Whether both connections belong to one client, which has reconnected.
  [[nodiscard]] bool is_same_client(const Connection& other) const { return client_ != 0 && client_ == other.client_; }
  [[nodiscard]] bool is_call() const { return is_open() && own_identity_ != 0; }
  /// Whether the client is comparing clocks, before its stream starts.
  [[nodiscard]] bool is_measuring() const { return state_ == State::measuring; }
  [[nodiscard]] bool is_admitted() const { return state_ == State::admitted; }
  [[nodiscard]] bool is_streaming() const { return state_ == State::streaming; }
  [[nodiscard]] bool wants_to_finish(Nanos time) const { return time >= finish_at_ && ending_ == Ending::none; }
  [[nodiscard]] const ObserveOptions& observe_options() const { return observe_options_; }
  [[nodiscard]] Nanos last_activity() const { return last_activity_; }

  /// The oldest history that must be kept for this reader. That includes what is in its buffer, which would die with
  /// the process.
  [[nodiscard]] uint64_t needs_from() const;
  /// Whether a kymo_flush up to `position`, which has already waited for `waited`, need no longer wait for this reader.
  bool has_flushed(uint64_t position, Nanos waited);
  [[nodiscard]] PollEntry poll_entry() const;

 private:
  enum class State { closed, greeting, measuring, admitted, streaming, last_bytes, lingering };

  void greet(const Credentials& credentials);
  void refuse(std::string_view reason);
  bool refill(Recording& recording, const Watermark& watermark);
  void take_request(const Chunk& chunk);
  bool put_answer();
  bool put_sites(Recording& recording);
  bool put_catch_up();
  bool put_clock_change(Recording& recording);
  bool write_out();
  [[nodiscard]] bool is_socket() const { return peer_ == Peer::client || peer_ == Peer::launcher; }

  State state_ = State::closed;
  Peer peer_ = Peer::client;
  int descriptor_ = -1;
  bool lossless_ = false;
  ObserveOptions observe_options_;
  bool is_unauthenticated_ = false;
  bool is_behind_ = false;  // a flush has given up on it, and it has not caught up since
  uint64_t client_ = 0;
  StreamPosition reached_;
  Nanos finish_at_ = kEndOfTime;
  Nanos leave_by_ = kEndOfTime;
  bool has_more_ = false;
  Nanos last_activity_ = 0;
  uint64_t own_identity_ = 0;  // of a call
  bool is_introduced_ = false;
  Nanos measure_until_ = 0;
  std::optional<ClockAnswer> answer_;  // yet to be sent

  HistoryCursor cursor_;
  uint64_t sent_position_ = 0;
  size_t site_position_ = 0;
  CatchUp catch_up_;
  uint64_t next_clock_change_ = 0;
  Nanos clock_changes_since_ = 0;  // earlier ones are before all that this reader gets
  Nanos progress_ = 0;

  Ending ending_ = Ending::none;
  int end_code_ = -1;
  uint64_t final_round_ = 0;
  Watermark final_watermark_;

  Storage<uint8_t> buffer_;
  ByteWriter out_;
  size_t written_ = 0;
  std::array<uint8_t, 1024> in_{};
  size_t in_size_ = 0;
};

}  // namespace kymo::server
