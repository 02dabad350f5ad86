#pragma once

#include <memory>

#include "client/ingest/channel.hpp"
#include "client/ingest/program.hpp"
#include "client/ingest/target.hpp"

namespace kymo {

/// The network thread: one libuv loop that reads every connection into a channel. While the channel is full it reads
/// nothing, so the sockets push back. Its last delivery is `done`.
class Network {
 public:
  explicit Network(Channel& channel);
  ~Network();

  // Each starts the thread, and only one may be called.

  /// A failure to connect is delivered.
  Status connect(Endpoint endpoint);
  /// Takes the streams of the program and of all its descendants. `on_exit` is called on the thread.
  Status launch(Program& program, const std::vector<std::string>& command, std::function<void()> on_exit);

  // Any thread may call these.

  /// Asks each server for the rest of its stream. One that has sent nothing for two seconds is given up on.
  void finish();
  /// Closes every connection now.
  void abort();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kymo
