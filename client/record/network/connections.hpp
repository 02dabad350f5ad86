// What every connection of the network thread has in common. Only that thread may use these, once it has started.
#pragma once

#include <uv.h>

#include <deque>
#include <list>

#include "client/record/channel.hpp"
#include "client/record/network/stream_parser.hpp"
#include "common/base/buffer.hpp"

namespace kymo::record {

class ConnectionOwner;

struct Connection {
  uv_any_handle socket{};
  uv_connect_t request{};
  uint64_t id = 0;
  ConnectionOwner* origin = nullptr;
  StreamParser parser;
  bool connected = false;
  bool closing = false;
  bool was_asked = false;  // `ask_to_finish` has sent its request

  /// Sends a message without waiting. A socket always has room for the few bytes that a client sends.
  void send_message(Buffer& message);
  void ask_to_finish();
};

/// Reads all connections into a channel, and stops reading while the channel is full.
class Connections {
 public:
  Connections(uv_loop_t& events, Channel& channel) : loop(events), channel_(channel) {}

  /// Adds a connection. The caller must initialize its socket.
  Connection& add(ConnectionOwner& origin);
  void begin_reading(Connection& connection);
  /// Parses and delivers `size` bytes that have been put in the connection's `parser.room()`.
  void receive(Connection& connection, size_t size);
  /// Closes the connection's socket without notifying its owner.
  void close_silently(Connection& connection);
  /// Closes the connection's socket, and notifies its owner.
  void close(Connection& connection, const std::string& cause = {});

  void deliver(IngestMessage delivery);
  /// Pushes the waiting messages, and resumes reading. Call this when the channel has room again.
  void flush();
  [[nodiscard]] bool is_backpressured() const { return !waiting_.empty(); }

  uv_loop_t& loop;
  std::list<Connection> all;
  bool is_finishing = false;
  std::function<void()> on_data;
  /// Called when a connection or other work has ended, so that the recording may be over.
  std::function<void()> on_end;

 private:
  static void read(Connection& connection);

  Channel& channel_;
  uint64_t count_ = 0;
  std::deque<IngestMessage> waiting_;  // messages that wait for room in the channel
};

/// Creates connections, and handles their events. The base class suffices for a socket that is already connected.
class ConnectionOwner {
 public:
  explicit ConnectionOwner(Connections& all) : connections(all) {}
  virtual ~ConnectionOwner() = default;
  ConnectionOwner(const ConnectionOwner&) = delete;
  ConnectionOwner& operator=(const ConnectionOwner&) = delete;

  /// May change the chunks that a connection has sent, before they are delivered.
  virtual void prepare(Connection& /*connection*/, std::vector<uint8_t>& /*chunks*/) {}
  /// Called after the connection's data has been delivered.
  virtual void note_data(Connection& /*connection*/, bool /*is_sound*/) {}
  /// The peer has gone before the end of its stream.
  virtual void note_loss(Connection& connection, const std::string& cause);
  virtual void note_closing(Connection& connection, const std::string& cause);

  /// Ends the recording, once the peers have sent what they have.
  virtual void finish() {}
  /// Ends the recording at once. The connections are closed already.
  virtual void abort() {}
  /// Whether the owner is working on a stream that has no connection, as when it reconnects or recovers.
  [[nodiscard]] virtual bool is_busy() const { return false; }
  /// Whether more connections may come. Asked when the owner has no connection and is not busy. An owner that returns
  /// true calls `on_end` later.
  virtual bool expects_more() { return false; }

  Connections& connections;
};

/// A one-shot libuv timer. It must live until the loop has closed its handles.
class Timer {
 public:
  Timer(uv_loop_t& loop, std::function<void()> action);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  void start(Nanos delay);
  void stop() { uv_timer_stop(&handle_); }

 private:
  uv_timer_t handle_{};
  std::function<void()> action_;
};

}  // namespace kymo::record
