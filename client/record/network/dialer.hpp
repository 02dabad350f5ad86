#pragma once

#include "client/record/network/connections.hpp"
#include "client/record/target.hpp"

namespace kymo::record {

/// Connects to a running program over TCP, and reconnects when the connection breaks. A failure goes to the ingest
/// thread as a `closed` message.
class Dialer final : public ConnectionOwner {
 public:
  Dialer(Connections& all, Endpoint endpoint);
  ~Dialer() override { uv_freeaddrinfo(addresses_); }

  /// Resolves the host, which may block for long, and starts to connect.
  void start();

  void note_data(Connection& connection, bool is_valid) override;
  void note_loss(Connection& connection, const std::string& cause) override;
  void note_closing(Connection& connection, const std::string& cause) override;
  void finish() override;
  void abort() override { give_up(); }
  [[nodiscard]] bool is_busy() const override { return interruption_.has_value(); }

 private:
  /// The state of a stream whose connection has broken, kept while reconnecting.
  struct Interruption {
    uint64_t id = 0;
    StreamParser parser;
    Nanos since = 0;
  };

  void try_next_address();
  void send_hello(Connection& connection, int status);
  void handle_timeout();
  void fail(const std::string& cause);
  void resume();
  void give_up();

  Endpoint endpoint_;
  uint64_t identity_;
  addrinfo* addresses_ = nullptr;
  addrinfo* next_address_ = nullptr;
  Connection* connection_ = nullptr;  // null once the stream has begun
  std::optional<Interruption> interruption_;
  Timer timeout_timer_{connections.loop, [this] { handle_timeout(); }};
  Timer retry_{connections.loop, [this] { resume(); }};
};

}  // namespace kymo::record
