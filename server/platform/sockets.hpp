// The server's stream sockets: TCP for clients, and a local socket to the launcher. Sending, receiving and accepting
// never block. After a failure, errno says why.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/base/bytes.hpp"
#include "server/platform/native.hpp"

namespace kymo::server {

/// An IP address and a port.
struct SocketAddress {
  NativeNetworkAddress native{};
  uint32_t size = 0;  // 0 for no address

  /// Returns null, or else why the host has no address. Resolving a name may load libraries.
  const char* resolve(const char* host, uint16_t port);
  [[nodiscard]] bool is_ipv6() const;
  [[nodiscard]] bool is_loopback() const;
};

/// An address in numeric form.
struct AddressText {
  std::array<char, 1025> host{};
  std::array<char, 32> port{};
};

/// Opens `listener`. The caller has to close it, even after a failure. A connection is not accepted until it has sent
/// data, so a flood cannot push a client out before its hello is read.
bool listen_on(const SocketAddress& address, int& listener);
/// The address that a listener has been given.
AddressText bound_address(int listener);
/// A new connection, or -1.
int accept_connection(int listener);
/// Returns a socket that may still be connecting, or -1. Sending on it would block until it has connected.
int start_connecting(const SocketAddress& address);

/// `address` is `SOCKET:TOKEN`. Connects, says hello, and hands over the descriptor `mapping` unless that is -1.
/// Returns the socket, or -1.
int open_launcher_socket(std::string_view address, int mapping);

/// Returns how many bytes were sent, or -1. It raises no signal.
ptrdiff_t send_bytes(int socket, Bytes bytes);
/// Returns how many bytes were received, 0 at the end of the stream, or -1.
ptrdiff_t receive_bytes(int socket, MutableBytes room);
/// Ends the stream to the peer, which can still send.
void shut_down_sending(int socket);
/// Whether the peer's machine or network has gone. The kernel of a peer that is merely stopped still acknowledges.
bool has_peer_vanished(int socket);

}  // namespace kymo::server
