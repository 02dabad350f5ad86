#pragma once

#include <poll.h>

#include "server/recording.hpp"

namespace kymo::server {

/// A moment at which every earlier event had reached the history.
struct Watermark {
  uint64_t round = 0;
  Nanos time = 0;
  uint64_t position = 0;
};

/// One reader of the stream: a client, the launcher or the output file. Only the server's thread uses it, and it never
/// waits for a socket.
class Connection {
 public:
  enum class Peer { client, launcher, file };

  /// A client must first say hello with the token. The other two are trusted, and lose nothing.
  void open(int descriptor, Peer peer, std::string_view launcher_token = {}, const Wishes& wishes = {.charts = 0});
  void close();
  /// In a forked child, where the descriptor is still the parent's connection.
  void abandon() { close_descriptor(descriptor_); }

  /// Reads what the peer has sent.
  void receive(std::string_view token);
  /// Starts the stream, for a connection that `is_admitted`. Returns where chunks go that must come before the history.
  ByteWriter& start(Recording& recording);
  /// Sends what the descriptor will take.
  void send(Recording& recording, const Watermark& watermark);
  /// Ends the stream at the watermark of `round`.
  void finish(Ending ending, uint64_t round);
  /// Gives up on a peer that has been silent for too long in its present state.
  void check_deadline(Nanos time);

  [[nodiscard]] bool is_open() const { return state_ != State::closed; }
  [[nodiscard]] bool is_greeting() const { return state_ == State::greeting; }
  [[nodiscard]] bool is_admitted() const { return state_ == State::admitted; }
  [[nodiscard]] bool is_streaming() const { return state_ == State::streaming; }
  [[nodiscard]] bool wants_to_finish() const { return wants_to_finish_ && ending_ == Ending::none; }
  [[nodiscard]] const Wishes& wishes() const { return wishes_; }
  [[nodiscard]] Nanos last_activity() const { return last_activity_; }

  /// The oldest history that must be kept for it.
  [[nodiscard]] uint64_t needs_from() const;
  /// Whether a kymo_flush up to `position` has no more reason to wait for it.
  [[nodiscard]] bool has_flushed(uint64_t position, Nanos time) const;
  [[nodiscard]] pollfd poll_entry() const;

 private:
  enum class State { closed, greeting, admitted, streaming, last_bytes, lingering };

  void greet(std::string_view token);
  void refuse(std::string_view reason);
  bool refill(Recording& recording, const Watermark& watermark);
  bool put_sites(Recording& recording);
  bool write_out();

  State state_ = State::closed;
  Peer peer_ = Peer::client;
  int descriptor_ = -1;
  bool lossless_ = false;
  Wishes wishes_;
  bool wants_to_finish_ = false;
  bool has_more_ = false;
  Nanos last_activity_ = 0;

  HistoryCursor cursor_;
  uint64_t sent_position_ = 0;
  size_t site_position_ = 0;
  uint32_t next_last_value_ = 0;  // 0 when all have been sent
  Nanos horizon_ = 0;
  Nanos progress_ = 0;

  Ending ending_ = Ending::none;
  uint64_t final_round_ = 0;
  Watermark final_watermark_;

  Storage<uint8_t> buffer_;
  ByteWriter out_;
  size_t written_ = 0;
  std::array<uint8_t, 1024> in_{};
  size_t in_size_ = 0;
};

}  // namespace kymo::server
