// Loopback sockets and the relay, for the tests of connections.
#include "tests/support/sockets.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include <stdexcept>

namespace kymo::test {
namespace {

constexpr int kTickMs = 5;

sockaddr_in loopback(int port) {
  return {AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

File connect_to(const std::string& address) {
  File client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), {});
  sockaddr_in socket_address = loopback(std::stoi(address.substr(address.rfind(':') + 1)));
  return connect(client.descriptor(), reinterpret_cast<sockaddr*>(&socket_address), sizeof socket_address) == 0
             ? std::move(client)
             : File();
}

std::string read_to_end(const File& socket) {
  constexpr int kTimeoutMs = 30'000;
  std::string all;
  for (pollfd entry{socket.descriptor(), POLLIN, 0}; poll(&entry, 1, kTimeoutMs) == 1 && all.size() < 1'000'000;) {
    char buffer[4096];
    const ssize_t size = read(entry.fd, buffer, sizeof buffer);
    if (size <= 0) return all;
    all.append(buffer, static_cast<size_t>(size));
  }
  throw std::runtime_error("the peer did not close the connection");
}

File bind_to_loopback(std::string& address) {
  File listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), {});
  sockaddr_in socket_address = loopback(0);
  socklen_t size = sizeof socket_address;
  if (bind(listener.descriptor(), reinterpret_cast<sockaddr*>(&socket_address), size) != 0 ||
      getsockname(listener.descriptor(), reinterpret_cast<sockaddr*>(&socket_address), &size) != 0)
    throw std::runtime_error("cannot bind to loopback");
  address = "127.0.0.1:" + std::to_string(ntohs(socket_address.sin_port));
  return listener;
}

File listen_on_loopback(std::string& address) {
  File listener = bind_to_loopback(address);
  if (listen(listener.descriptor(), 8) != 0) throw std::runtime_error("cannot listen on loopback");
  return listener;
}

Relay::Relay(std::string server) : server_(std::move(server)), listener_(listen_on_loopback(address)) {
  thread_ = std::thread([this] {
    for (pollfd entry{listener_.descriptor(), POLLIN, 0}; !is_over_;) {
      if (poll(&entry, 1, kTickMs) == 1) pass_on(File(accept4(entry.fd, nullptr, nullptr, SOCK_CLOEXEC), {}));
    }
  });
}

Relay::~Relay() {
  is_over_ = true;
  thread_.join();
}

void Relay::pass_on(const File& client) {
  if (is_down) {
    ++refusals;
    return;
  }
  const File server = connect_to(server_);
  ++connections;
  pollfd entries[] = {{client.descriptor(), POLLIN, 0}, {server.descriptor(), POLLIN, 0}};
  for (uint64_t left = most_bytes; server.is_open() && left != 0 && !is_down && !is_over_;) {
    poll(entries, 2, kTickMs);
    for (const size_t side : {0, 1}) {
      if (entries[side].revents == 0) continue;
      char buffer[65536];
      const ssize_t size =
          read(entries[side].fd, buffer, side == 1 ? std::min<uint64_t>(sizeof buffer, left) : sizeof buffer);
      if (size <= 0 || send(entries[1 - side].fd, buffer, static_cast<size_t>(size), MSG_NOSIGNAL) != size) return;
      if (side == 1) left -= static_cast<uint64_t>(size);
    }
  }
}

}  // namespace kymo::test
