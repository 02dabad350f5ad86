// Accepts and authenticates the connections that a launched program's processes make to the launcher.
#pragma once

#include <list>
#include <vector>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"
#include "common/base/time.hpp"
#include "common/format/format.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record {

/// A launched process that has said hello with the token.
struct LaunchedConnection {
  File socket;
  int pid = 0;
  File process;  // a pidfd, where the kernel has them
  File mapping;  // the memfd of its arena or sample ring, if it has passed one
  Preamble preamble;
};

/// Listens on Unix sockets. Anyone can reach them, so only this user, root and the program's descendants are accepted,
/// and only with the token.
class LaunchListener {
 public:
  LaunchListener() = default;
  ~LaunchListener();
  LaunchListener(const LaunchListener&) = delete;
  LaunchListener& operator=(const LaunchListener&) = delete;

  /// Starts to listen. Returns the address for the program, as `SOCKET:TOKEN`.
  Result<std::string> open();

  /// Becomes readable when `admit` should be called.
  [[nodiscard]] int descriptor() const { return events_.descriptor(); }
  /// Appends the connections that have completed their hello. Never blocks. Fails if a process had to be refused for
  /// lack of descriptors.
  Status admit(std::vector<LaunchedConnection>& admitted);
  /// Whether a process with Kymo in it has inherited the token, and so may yet connect.
  [[nodiscard]] bool expects_connections() const;

 private:
  struct PendingConnection {
    LaunchedConnection caller;
    Nanos deadline = 0;
    std::vector<uint8_t> hello;
  };
  enum class HelloResult { undecided, valid_hello, invalid_hello };

  bool listen_at(const sockaddr_un& address, socklen_t length);
  void listen_in(const std::string& folder, const std::string& name);
  Status accept_some(const File& listener);
  HelloResult read_hello(PendingConnection& pending) const;
  void watch(const File& file) const;

  std::vector<File> listeners_;
  std::vector<std::string> paths_;  // of the sockets that are files
  File events_;
  File timer_;
  File spare_;
  TokenText token_{};
  uint64_t start_ = 0;                                // this process's start time
  std::list<PendingConnection> pending_connections_;  // the oldest first
};

}  // namespace kymo::record
