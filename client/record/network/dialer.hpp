#pragma once

#include "client/record/network/connections.hpp"
#include "client/record/target.hpp"

namespace kymo::record {

/// Connects to a running program over TCP, and reconnects when the connection breaks. A failure goes to the ingest
/// thread as a `closed` message.
class Dialer final : public ConnectionOwner {
 public:
  Dialer(Connections& all, Endpoint endpoint, bool has_peers);

  void start() override;
  void note_data(Connection& connection, bool is_valid) override;
  void note_loss(Connection& connection, const std::string& cause) override;
  void note_closing(Connection& connection, const std::string& cause) override;
  void drop(uint32_t source) override;
  void finish() override;
  void abort() override { finish(); }
  [[nodiscard]] bool is_busy() const override { return interruption_ || is_resolving_; }

 private:
  /// The state of a stream whose connection has broken, kept while reconnecting.
  struct Interruption {
    uint64_t id = 0;
    StreamParser parser;
    Nanos since = 0;
  };

  /// The look-up of a host's name. It may block for long, so it has a thread, which nobody waits for.
  struct Lookup {
    std::atomic<bool> is_done = false;
    int error = 0;
    addrinfo* addresses = nullptr;

    ~Lookup() { uv_freeaddrinfo(addresses); }
  };

  void check_lookup();
  void try_next_address();
  void send_hello(Connection& connection, int status);
  void handle_timeout();
  void fail(const std::string& cause);
  void resume();
  void note_reached(const StreamParser& parser);
  void give_up();

  Endpoint endpoint_;
  uint64_t identity_;
  uint32_t source_;
  std::shared_ptr<Lookup> lookup_ = std::make_shared<Lookup>();
  bool is_resolving_ = true;
  bool was_refused_ = false;  // the last attempt reached the machine, but not the program
  addrinfo* next_address_ = nullptr;
  Connection* connection_ = nullptr;  // null once the stream has begun
  std::optional<Interruption> interruption_;
  Timer timeout_timer_{connections.loop, [this] { handle_timeout(); }};
  Timer retry_{connections.loop, [this] { is_resolving_ ? check_lookup() : resume(); }};
};

}  // namespace kymo::record
