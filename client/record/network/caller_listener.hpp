// Accepts the connections that programs make to a recorder, and checks the token in their hellos.
#pragma once

#include <sys/socket.h>

#include <functional>
#include <list>
#include <vector>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"
#include "common/format/records.hpp"

namespace kymo::record {

/// A process that has connected.
struct Caller {
  File socket;
  // These three come only over a Unix socket.
  int pid = 0;
  File process;  // a pidfd, where the kernel has them
  File mapping;  // the memfd of its arena or sample ring, if it has passed one
  // From its hello.
  Preamble preamble;
  uint64_t identity = 0;
  Nanos start = 0;
};

/// Until it has shown the token, a caller costs a descriptor and 1 KiB, for at most 5 seconds. When there are too many
/// such callers, the oldest makes room.
class CallerListener {
 public:
  /// May turn a new connection away, and fill in what it learns of it.
  std::function<bool(Caller&)> screen = [](Caller&) { return true; };
  /// Is given each caller whose hello has no token or a wrong one, and the reason, before its connection is closed.
  std::function<void(Caller&, const char*)> on_refusal = [](Caller&, const char*) {};

  // These two return false after a failure, with its cause in errno.
  bool open(std::string token);
  /// Returns the listening socket, or null.
  const File* listen_at(const sockaddr& address, socklen_t length);

  /// Becomes readable when `admit` should be called.
  [[nodiscard]] int descriptor() const { return events_.descriptor(); }
  /// Appends the callers that have completed their hello. Never blocks. Fails if a process had to be refused for lack
  /// of descriptors.
  Status admit(std::vector<Caller>& admitted);

 private:
  struct PendingCaller {
    Caller caller;
    Nanos deadline = 0;
    std::vector<uint8_t> hello;
  };
  enum class HelloResult { undecided, valid_hello, invalid_hello };

  Status accept_some(const File& listener);
  HelloResult read_hello(PendingCaller& pending) const;
  void watch(const File& file) const;

  std::list<File> listeners_;
  File events_;
  File timer_;
  File spare_;
  std::string token_;
  std::list<PendingCaller> pending_callers_;  // the oldest first
};

}  // namespace kymo::record
