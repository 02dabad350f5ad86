// The programs that call a listening recorder over TCP, because KYMO_RECORDER names it.
#pragma once

#include <map>

#include "client/record/network/caller_listener.hpp"
#include "client/record/network/connections.hpp"
#include "client/record/network/discovery.hpp"
#include "client/record/target.hpp"

namespace kymo::record {

/// A socket that listens, before there is a network thread.
struct CallerPort {
  CallerListener listener;
  std::string address;  // for KYMO_RECORDER
  std::string token;
  std::optional<PrivateEntry> entry;  // tells this user's programs a random token

  /// Listens at the target's `listen`. An address that is not loopback needs a token from the user.
  static Result<std::unique_ptr<CallerPort>> open(const Target& target);
};

/// Each caller is a source. One whose connection breaks calls again, and its stream goes on where it was.
class CallingPrograms final : public ConnectionOwner {
 public:
  CallingPrograms(Connections& all, std::unique_ptr<CallerPort> port, const Target& target);

  void start() override;
  void note_data(Connection& connection, bool is_valid) override;
  void note_loss(Connection& connection, const std::string& cause) override;
  void note_closing(Connection& connection, const std::string& cause) override;
  void drop(uint32_t source) override;
  void finish() override { abort(); }
  void abort() override;
  bool expects_more() override { return port_ != nullptr; }

 private:
  /// What is kept of a caller between its connections.
  struct Known {
    uint32_t source = 0;
    std::string title;
    uint64_t stream = 0;               // the id of its connections, or 0 once its stream has been closed
    Connection* connection = nullptr;  // null while it is away
    StreamParser parser;               // with its position, while it is away
    Nanos lost_at = 0;
    bool is_cut_off = false;  // its machine went silent, so it may call again at any time
    bool is_away = true;      // until its stream has begun, or gone on
  };
  using Identity = std::pair<uint64_t, Nanos>;

  void admit();
  void take(Caller& caller);
  void refuse(Caller& caller, const std::string& reason);
  void give_up(Known& known);
  void give_up_overdue();

  std::unique_ptr<CallerPort> port_;
  bool lossless_;
  ObserveOptions observe_options_;
  uv_poll_t listener_events_{};
  std::map<Identity, uint32_t> sources_;
  std::map<uint32_t, Known> known_;  // by source
  std::set<std::string> refusals_;
  Timer timeout_{connections.loop, [this] { give_up_overdue(); }};
};

}  // namespace kymo::record
