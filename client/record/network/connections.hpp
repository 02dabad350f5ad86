// What every connection of the network thread has in common. Only that thread may use these, once it has started.
#pragma once

#include <uv.h>

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>

#include "client/record/channel.hpp"
#include "client/record/network/clock_probe.hpp"
#include "client/record/network/stream_parser.hpp"
#include "common/base/buffer.hpp"

namespace kymo::record {

class ConnectionOwner;

/// How long a stream whose connection has broken may take to go on.
constexpr Nanos kResumeTimeout = 15 * kSecond;

struct Connection {
  uv_any_handle socket{};
  uv_connect_t request{};
  uint64_t id = 0;
  ConnectionOwner* origin = nullptr;
  uint32_t source = 0;  // as in IngestMessage
  StreamParser parser;
  std::optional<ClockProbe> probe;
  Nanos read_at = 0;
  bool connected = false;
  bool closing = false;
  bool was_asked = false;  // `ask_to_finish` has sent its request

  /// Sends a message without waiting. A socket always has room for the few bytes that a client sends.
  void send_message(Buffer& message);
  /// Greets a server over TCP, with the parser's position, and perhaps starts to measure its clock.
  void send_hello(HelloRecord hello, bool measures_clock);
  void ask_to_finish();
};

/// Reads all connections into a channel, and stops reading while the channel is full.
class Connections {
 public:
  Connections(uv_loop_t& events, Channel& channel) : loop(events), channel_(channel) {}

  /// Adds a connection. The caller must initialize its socket.
  Connection& add(ConnectionOwner& origin);
  /// The `connection` of the messages of a stream that has no socket of its own.
  uint64_t new_id() { return ++count_; }
  void begin_reading(Connection& connection);
  /// Parses and delivers `size` bytes that have been put in the connection's `parser.room()`.
  void receive(Connection& connection, size_t size);
  /// Closes the connection's socket without notifying its owner.
  void close_silently(Connection& connection);
  /// Closes the connection's socket, and notifies its owner.
  void close(Connection& connection, const std::string& cause = {});

  /// Announces a source to the ingest thread, and returns its number. `title` must be safe to print.
  uint32_t new_source(std::string title, bool is_local = false);
  /// A source's first stream and its end set the phase by themselves.
  void set_phase(uint32_t source, ConnectionState::Phase phase);
  void warn(std::string text);
  /// For a peer whose machine has gone silent, so that its program may have run on.
  void warn_of_loss(const std::string& title) {
    warn("the connection to " + title + " was lost for good; how many events it had after that is unknown");
  }
  /// Whether the user has stopped the source, or the whole recording.
  [[nodiscard]] bool is_ending(uint32_t source) const { return is_finishing || dropped.contains(source); }

  void deliver(IngestMessage delivery);
  /// Pushes the waiting messages, and resumes reading. Call this when the channel has room again.
  void flush();
  [[nodiscard]] bool is_backpressured() const { return !waiting_.empty(); }

  uv_loop_t& loop;
  std::list<Connection> all;
  bool is_finishing = false;
  std::set<uint32_t> dropped;  // sources
  /// How far the closed connections had got, by their endpoint's title. If one is added again, it goes on from there.
  std::map<std::string, StreamParser> reached;
  std::function<void()> on_data;
  /// Called when a connection or other work has ended, so that the recording may be over.
  std::function<void()> on_end;

 private:
  static void read(Connection& connection);
  [[nodiscard]] bool is_duplicate(const Connection& connection) const;

  Channel& channel_;
  uint64_t count_ = 0;
  uint32_t sources_ = 0;
  std::deque<IngestMessage> waiting_;  // messages that wait for room in the channel
};

/// Creates connections, and handles their events. The base class suffices for a socket that is already connected.
class ConnectionOwner {
 public:
  explicit ConnectionOwner(Connections& all, bool has_peers = false) : connections(all), is_of_peers(has_peers) {}
  virtual ~ConnectionOwner() = default;
  ConnectionOwner(const ConnectionOwner&) = delete;
  ConnectionOwner& operator=(const ConnectionOwner&) = delete;

  /// Called once, on the network thread.
  virtual void start() {}
  /// May change the chunks that a connection has sent, before they are delivered.
  virtual void prepare(Connection& /*connection*/, std::vector<uint8_t>& /*chunks*/) {}
  /// Called after the connection's data has been delivered.
  virtual void note_data(Connection& /*connection*/, bool /*is_sound*/) {}
  /// The peer has gone before the end of its stream.
  virtual void note_loss(Connection& connection, const std::string& cause);
  virtual void note_closing(Connection& connection, const std::string& cause);

  /// The user has stopped one source, which may be another owner's. Its connections have been asked to finish.
  virtual void drop(uint32_t /*source*/) {}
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
  /// Its connections are not those of the launched or watched processes.
  const bool is_of_peers;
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
