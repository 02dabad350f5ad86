// Calls the recorder that KYMO_RECORDER names, and calls again while that is absent.
#pragma once

#include "server/platform/sockets.hpp"
#include "server/transport/connection.hpp"

namespace kymo::server {

/// No call ever blocks. Once the recorder has answered with the token, it is a client like any other.
class RecorderCall {
 public:
  /// Call it on a thread of the program, since looking up a name may load libraries.
  void resolve(const Settings& settings);
  /// No further call is made.
  void cancel() { address_.size = 0; }

  /// When `call` should be called, unless the last call's connection is still open.
  [[nodiscard]] Nanos due() const { return address_.size != 0 ? next_call_ : kEndOfTime; }
  /// Opens `connection`, unless the call fails at once. `start` is the stream's start time.
  void call(Connection& connection, const Settings& settings, Nanos start);
  void postpone() { next_call_ = now() + interval_; }
  void note_answered() { interval_ = kFirstInterval; }
  /// What the recorder's hello must have.
  [[nodiscard]] std::string_view token() const { return token_.data(); }

 private:
  static constexpr Nanos kFirstInterval = 100 * kMillisecond;

  bool find_token(const Settings& settings);

  SocketAddress address_;
  decltype(Settings::token) token_{};
  uint64_t identity_ = 0;
  Nanos next_call_ = 0;
  Nanos interval_ = kFirstInterval;
};

}  // namespace kymo::server
