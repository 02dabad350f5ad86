#pragma once

#include <memory>
#include <utility>

#include "client/record/channel.hpp"
#include "client/record/launch/program.hpp"
#include "client/record/target.hpp"
#include "common/base/buffer.hpp"

namespace kymo::record {

class Connections;
class ConnectionOwner;

/// The network thread: one libuv loop that reads every connection into a channel. While the channel is full it reads
/// nothing, so the sockets push back. Its last message is `done`.
class Network {
 public:
  explicit Network(Channel& channel);
  ~Network();

  /// Takes ownership of a watcher's socket. Both functions are called on the network thread: `on_server` whenever a
  /// launched server connects, and `on_idle` when only the watcher's stream is left to end. Once the thread runs,
  /// only `find_more` may add the watcher.
  void add_watcher(int socket, std::function<void()> on_server, std::function<void()> on_idle);

  /// Before the thread runs: `find_more` will be called on it now and then, and gives the sockets of new bridges from
  /// another profiler's protocol. Each has the address that the user gave for it, or none if it was launched.
  using Bridges = std::vector<std::pair<int, std::string>>;
  void add_bridges(std::function<Bridges()> find_more);

  /// Before the thread runs: prepares to receive the streams of the program and of all its descendants. `begin` gets
  /// the address that tells them where to connect. `on_exit` is called on the network thread. The recording ends with
  /// them, whatever other connections it has.
  Status launch(Program& program, const std::function<Status(const std::string&)>& begin,
                std::function<void()> on_exit);
  /// Starts the thread.
  Status start();

  // Any thread may call these.

  /// Has the network thread make an owner of connections and start it, unless the recording is ending.
  using MakeOwner = std::function<std::unique_ptr<ConnectionOwner>(Connections&)>;
  void add(MakeOwner make_owner);
  /// Connects to running programs. With `find_more` they are the watched processes, and that is called now and then for
  /// their descendants. A failure to connect is reported through the channel.
  void connect(std::vector<Endpoint> endpoints, std::function<std::vector<Endpoint>()> find_more = {});
  /// As `finish`, for one source.
  void drop(uint32_t source);
  /// Asks each server for the rest of its stream. After two seconds without data, the remaining connections are closed.
  void finish();
  /// Sends a small chunk to the server of that source, or for a source of 0 to the one with that start time.
  void send(uint32_t source, Nanos start, Buffer chunk);
  /// Closes every connection now.
  void abort();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kymo::record
