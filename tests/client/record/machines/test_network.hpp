// Hosts in network namespaces of their own, joined by links with delay and jitter. It needs root.
#pragma once

#include <atomic>
#include <deque>
#include <thread>

#include "client/capture/storage/file.hpp"
#include "tests/support/child.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::test {

bool can_make_hosts();

/// Each host has a TUN device, and a thread carries the packets between them. Nothing else can be reached from them.
class TestNetwork {
 public:
  /// A packet takes `delay`, and up to `jitter` more.
  TestNetwork(size_t hosts, Nanos delay, Nanos jitter);
  ~TestNetwork();
  TestNetwork(const TestNetwork&) = delete;
  TestNetwork& operator=(const TestNetwork&) = delete;

  static std::string address_of(size_t host) { return "10.9.0." + std::to_string(host + 1); }
  /// The command, as run on that host, and with a name also under that host name and as process 1.
  [[nodiscard]] Words on(size_t host, const std::string& name, const Words& command) const;
  /// Loses all packets between the host and host 0, or stops doing so.
  void partition(size_t host, bool is_cut) { hosts_[host].is_cut = is_cut; }

 private:
  struct Host {
    File space;
    File device;
    std::atomic<bool> is_cut = false;
  };

  void carry(Nanos delay, Nanos jitter);

  std::deque<Host> hosts_;
  std::atomic<bool> is_over_ = false;
  std::thread thread_;
};

}  // namespace kymo::test
