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
  File mapping;  // if it has handed one over
  Preamble preamble;
};

/// Where a launched program's processes connect in. Anyone can reach its sockets, so it lets in only this user,
/// root and the program's descendants, and those only with the token.
class LaunchListener {
 public:
  LaunchListener() = default;
  ~LaunchListener();
  LaunchListener(const LaunchListener&) = delete;
  LaunchListener& operator=(const LaunchListener&) = delete;

  /// Returns `SOCKET:TOKEN`.
  Result<std::string> open();

  /// It turns readable when `admit` is needed.
  [[nodiscard]] int descriptor() const { return events_.descriptor(); }
  /// Never waits. Fails when a process had to be turned away for want of descriptors.
  Status admit(std::vector<LaunchedConnection>& admitted);
  /// Whether a process with Kymo in it has inherited the token, and so may yet call.
  [[nodiscard]] bool expects_callers() const;

 private:
  struct PendingConnection {
    LaunchedConnection caller;
    Nanos deadline = 0;
    std::vector<uint8_t> hello;
  };
  enum class Verdict { undecided, welcome, unwelcome };

  bool listen_at(const sockaddr_un& address, socklen_t length);
  void listen_in(const std::string& folder, const std::string& name);
  Status accept_some(const File& listener);
  Verdict hear(PendingConnection& pending) const;
  void watch(const File& file) const;

  std::vector<File> listeners_;
  std::vector<std::string> paths_;  // of those that are files
  File events_;
  File timer_;
  File spare_;
  TokenText token_{};
  uint64_t start_ = 0;                                // of this process
  std::list<PendingConnection> pending_connections_;  // the oldest first
};

}  // namespace kymo::record
