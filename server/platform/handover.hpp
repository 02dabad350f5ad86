// Keeps the server's descriptors open while it has no thread. The thread has to end around `unshare` and `setns`, since
// a process with two threads may not make or enter a user namespace.
//
// They are in a table of the thread's own, which goes with the thread. So the thread sends them into a Unix socket that
// is in the program's table, where they stay in flight until the next thread receives them.
#pragma once

#include <cstddef>
#include <span>

#include "server/platform/descriptors.hpp"
#include "server/platform/native.hpp"

namespace kymo::server {

class Handover {
 public:
  static constexpr size_t kMostDescriptors = 64;

  // Call these in the order of their declarations.
  /// On a thread of the program.
  bool listen();
  /// On the server's thread. Descriptors that are -1 are skipped.
  bool send(std::span<int* const> descriptors) const;
  /// On the thread of the program, whatever `send` has returned.
  void accept();
  /// On the next thread, which must have kept `socket()`. Those that were sent get their new numbers, or -1 if the
  /// program has closed the socket meanwhile.
  void receive(std::span<int* const> descriptors) const;
  /// On a thread of the program, or in a forked child.
  void close();

  /// -1 for none.
  [[nodiscard]] int socket() const { return identity_.is_at(socket_) ? socket_ : -1; }

 private:
  void keep(int socket);

  int socket_ = -1;
  FileIdentity identity_;
  NativeLocalAddress address_{};
  unsigned address_size_ = 0;
};

}  // namespace kymo::server
