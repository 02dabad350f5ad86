#pragma once

#include <memory>

#include "client/record/channel.hpp"
#include "client/record/launch/program.hpp"
#include "client/record/target.hpp"
#include "common/base/buffer.hpp"

namespace kymo::record {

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
  /// another profiler's protocol.
  void add_bridges(std::function<std::vector<int>()> find_more);

  // Each of the next two functions starts the thread, and only one may be called.

  /// Connects to running programs, if any, and now and then to those that `find_more` gives, unless that is empty. A
  /// failure to connect is reported through the channel.
  Status connect(std::vector<Endpoint> endpoints, std::function<std::vector<Endpoint>()> find_more);
  /// Receives the streams of the program and of all its descendants. `begin` gets the address that tells them where to
  /// connect. `on_exit` is called on the network thread.
  Status launch(Program& program, const std::function<Status(const std::string&)>& begin,
                std::function<void()> on_exit);

  // Any thread may call these.

  /// Asks each server for the rest of its stream. After two seconds without data, the remaining connections are closed.
  void finish();
  /// Sends a small chunk to the server whose process has that start time.
  void send(Nanos start, Buffer chunk);
  /// Closes every connection now.
  void abort();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kymo::record
