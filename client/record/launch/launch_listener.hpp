// Accepts and authenticates the connections that a launched program's processes make to the launcher.
#pragma once

#include "client/record/network/caller_listener.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record {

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

  CallerListener& callers() { return callers_; }
  /// Whether a process with Kymo in it has inherited the token, and so may yet connect.
  [[nodiscard]] bool expects_connections() const;

 private:
  bool listen_at(const sockaddr_un& address, socklen_t length);
  void listen_in(const std::string& folder, const std::string& name);

  CallerListener callers_;
  std::vector<std::string> paths_;  // of the sockets that are files
  TokenText token_{};
  uint64_t start_ = 0;  // this process's start time
};

}  // namespace kymo::record
