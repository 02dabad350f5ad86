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
  bool was_asked = false;  // to finish

  /// A socket always has room for the few bytes that a client says.
  void say(Buffer& message);
  void ask_to_finish();
};

/// Reads connections into a channel, and nothing while that is full.
class Connections {
 public:
  Connections(uv_loop_t& events, Channel& channel) : loop(events), channel_(channel) {}

  /// Its socket is for the caller to initialize.
  Connection& add(ConnectionOwner& origin);
  void begin_reading(Connection& connection);
  /// So many bytes have been put in its parser's room.
  void receive(Connection& connection, size_t size);
  /// Closes its socket, and tells nobody.
  void let_go(Connection& connection);
  /// The same, but its origin is told.
  void close(Connection& connection, const std::string& cause = {});

  void deliver(IngestMessage delivery);
  /// The channel has room again.
  void flush();
  [[nodiscard]] bool is_held_up() const { return !waiting_.empty(); }

  uv_loop_t& loop;
  std::list<Connection> all;
  bool is_finishing = false;
  std::function<void()> on_data;
  /// Something has ended, which may have been the last.
  std::function<void()> on_end;

 private:
  static void read(Connection& connection);

  Channel& channel_;
  uint64_t count_ = 0;
  std::deque<IngestMessage> waiting_;  // for room in the channel
};

/// Where connections come from, and what becomes of them. This one does for a connection that is simply there.
class ConnectionOwner {
 public:
  explicit ConnectionOwner(Connections& all) : connections(all) {}
  virtual ~ConnectionOwner() = default;
  ConnectionOwner(const ConnectionOwner&) = delete;
  ConnectionOwner& operator=(const ConnectionOwner&) = delete;

  /// May change the chunks that a connection has sent, before they are delivered.
  virtual void prepare(Connection& /*connection*/, std::vector<uint8_t>& /*chunks*/) {}
  /// What it sent has been delivered.
  virtual void note_data(Connection& /*connection*/, bool /*is_sound*/) {}
  /// The peer has gone before the end of its stream.
  virtual void note_loss(Connection& connection, const std::string& cause);
  virtual void note_closing(Connection& connection, const std::string& cause);

  /// The recording is to end, once the peers have sent what they have.
  virtual void finish() {}
  /// Or at once. The connections are closed already.
  virtual void abort() {}
  /// Whether it is itself at work on a stream.
  [[nodiscard]] virtual bool is_busy() const { return false; }
  /// Asked when it has no connection and is not busy. If it says so, it calls `on_end` later.
  virtual bool expects_more() { return false; }

  Connections& connections;
};

/// It must last until the loop has closed its handles.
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
