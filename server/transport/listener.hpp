// How clients reach the server.
#pragma once

#include "server/api/settings.hpp"
#include "server/platform/sockets.hpp"

namespace kymo::server {

/// The listening TCP socket, its token, and the discovery entry that tells this user's clients about both.
class Listener {
 public:
  // A failure gets one line on standard error, and leaves the listener closed.
  /// Resolves the address to listen on. Call it on a thread of the program, since looking up a name may load libraries,
  /// and that thread may be loading one.
  void resolve(const Settings& settings);
  void open(const Settings& settings);
  void close();
  /// In a forked child, where the entry is still the parent's.
  void abandon();

  /// A new connection, or -1.
  [[nodiscard]] int accept() const;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// For a Handover, which gives the descriptor another number.
  int& descriptor_to_hand_over() { return descriptor_; }
  [[nodiscard]] std::string_view token() const { return token_.data(); }

 private:
  void publish(bool is_only_way_in);

  SocketAddress address_;  // none if there is nowhere to listen
  int descriptor_ = -1;
  decltype(Settings::token) token_{};
  PathText entry_{};
};

}  // namespace kymo::server
