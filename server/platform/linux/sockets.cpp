#include "server/platform/sockets.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "common/format/rendezvous.hpp"
#include "server/observe/sources/launcher_socket.hpp"
#include "server/platform/descriptors.hpp"

namespace kymo::server {
namespace {

void set_option(int descriptor, int level, int option, int value = 1) {
  setsockopt(descriptor, level, option, &value, sizeof value);
}

}  // namespace

const char* SocketAddress::resolve(const char* host, uint16_t port) {
  // Where `localhost` is ::1 first, clients that try 127.0.0.1 would find nobody.
  if (sockaddr_in plain{AF_INET, htons(port)};
      inet_pton(AF_INET, std::strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, &plain.sin_addr) == 1) {
    std::memcpy(&native, &plain, size = sizeof plain);
    return nullptr;
  }
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  char service[8];
  std::snprintf(service, sizeof service, "%u", unsigned{port});
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host, service, &hints, &found)) return gai_strerror(error);
  std::memcpy(&native, found->ai_addr, size = found->ai_addrlen);
  freeaddrinfo(found);
  return nullptr;
}

bool SocketAddress::is_ipv6() const {
  return native.ss_family == AF_INET6;
}

bool SocketAddress::is_loopback() const {
  return kymo::is_loopback(reinterpret_cast<const sockaddr&>(native));
}

bool listen_on(const SocketAddress& address, int& listener) {
  listener = move_high(socket(address.native.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (listener < 0) return false;
  set_option(listener, SOL_SOCKET, SO_REUSEADDR);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address.native), address.size) != 0 ||
      listen(listener, SOMAXCONN) != 0)
    return false;
  set_option(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT);
  return true;
}

AddressText bound_address(int listener) {
  sockaddr_storage address{};
  socklen_t length = sizeof address;
  AddressText text;
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &length);
  getnameinfo(reinterpret_cast<sockaddr*>(&address), length, text.host.data(), sizeof text.host, text.port.data(),
              sizeof text.port, NI_NUMERICHOST | NI_NUMERICSERV);
  return text;
}

int accept_connection(int listener) {
  const int connection = move_high(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (connection >= 0) set_option(connection, IPPROTO_TCP, TCP_NODELAY);
  return connection;
}

int start_connecting(const SocketAddress& address) {
  int connection = move_high(socket(address.native.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (connection < 0) return -1;
  set_option(connection, IPPROTO_TCP, TCP_NODELAY);
  if (connect(connection, reinterpret_cast<const sockaddr*>(&address.native), address.size) != 0 &&
      errno != EINPROGRESS)
    close_descriptor(connection);
  return connection;
}

int open_launcher_socket(std::string_view address, int mapping) {
  return move_high(sources::connect_to_launcher(address, mapping));
}

ptrdiff_t send_bytes(int socket, Bytes bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

ptrdiff_t receive_bytes(int socket, MutableBytes room) {
  return recv(socket, room.data(), room.size(), MSG_DONTWAIT);
}

void shut_down_sending(int socket) {
  shutdown(socket, SHUT_WR);
}

bool has_peer_vanished(int socket) {
  constexpr uint32_t kSilenceMs = 20'000;
  tcp_info state{};
  socklen_t size = sizeof state;
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &size) == 0 &&
         std::max(state.tcpi_retransmits, state.tcpi_probes) >= 2 && state.tcpi_last_ack_recv > kSilenceMs;
}

}  // namespace kymo::server
