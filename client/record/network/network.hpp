#pragma once

#include <memory>

#include "client/record/channel.hpp"
#include "client/record/launch/program.hpp"
#include "client/record/target.hpp"

namespace kymo::record {

/// The network thread: one libuv loop that reads every connection into a channel. While the channel is full it reads
/// nothing, so the sockets push back. Its last delivery is `done`.
class Network {
 public:
  explicit Network(Channel& channel);
  ~Network();

  /// Takes over a watcher's socket. The watcher is asked to finish after the servers, if there can be any. `on_server`
  /// is called on the thread whenever one connects in.
  void add_watcher(int socket, std::function<void()> on_server);

  // Each starts the thread, and only one may be called.

  /// A failure to connect is delivered.
  Status connect(Endpoint endpoint);
  /// Takes the streams of the program and of all its descendants. `begin` is given the value that tells them
  /// where to connect. `on_exit` is called on the thread.
  Status launch(Program& program, const std::function<Status(const std::string&)>& begin,
                std::function<void()> on_exit);
  /// With only the watcher.
  Status watch();

  // Any thread may call these.

  /// Asks each server for the rest of its stream. One that has sent nothing for two seconds is given up on.
  void finish();
  /// Closes every connection now.
  void abort();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kymo::record
