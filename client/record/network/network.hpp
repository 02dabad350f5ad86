#pragma once

#include <memory>

#include "client/record/channel.hpp"
#include "client/record/launch/program.hpp"
#include "client/record/target.hpp"

namespace kymo::record {

/// The network thread: one libuv loop that reads every connection into a channel. While the channel is full it reads
/// nothing, so the sockets push back. Its last message is `done`.
class Network {
 public:
  explicit Network(Channel& channel);
  ~Network();

  /// Takes ownership of a watcher's socket. The watcher is asked to finish after the servers, if there can be any.
  /// `on_server` is called on the network thread whenever a launched server connects.
  void add_watcher(int socket, std::function<void()> on_server);

  // Each of the next three functions starts the thread, and only one may be called.

  /// Connects to a running program. A failure to connect is reported through the channel.
  Status connect(Endpoint endpoint);
  /// Receives the streams of the program and of all its descendants. `begin` gets the address that tells them where to
  /// connect. `on_exit` is called on the network thread.
  Status launch(Program& program, const std::function<Status(const std::string&)>& begin,
                std::function<void()> on_exit);
  /// Receives only the watcher's stream.
  Status watch();

  // Any thread may call these.

  /// Asks each server for the rest of its stream. After two seconds without data, the remaining connections are closed.
  void finish();
  /// Closes every connection now.
  void abort();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kymo::record
