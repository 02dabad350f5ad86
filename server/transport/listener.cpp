#include "server/transport/listener.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "server/api/warnings.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/linux/sandbox/seccomp.hpp"
#include "server/platform/system.hpp"

namespace kymo::server {
namespace {

void set_option(int descriptor, int level, int option, int value = 1) {
  setsockopt(descriptor, level, option, &value, sizeof value);
}

}  // namespace

void Listener::resolve(const Settings& settings) {
  address_size_ = 0;
  if (!settings.listen) return;
  if (!may_use(Feature::listening)) return warn("not listening: %s", ForbiddenReason(Feature::listening).text);
  const char* host = settings.address.host.data();
  const unsigned port = settings.address.port;
  // Where `localhost` is ::1 first, clients that try 127.0.0.1 would find nobody.
  if (sockaddr_in plain{AF_INET, htons(settings.address.port)};
      inet_pton(AF_INET, std::strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, &plain.sin_addr) == 1) {
    std::memcpy(&address_, &plain, address_size_ = sizeof plain);
  } else {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    char service[8];
    std::snprintf(service, sizeof service, "%u", port);
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host, service, &hints, &found))
      return warn("cannot listen on %s:%u: %s", host, port, gai_strerror(error));
    std::memcpy(&address_, found->ai_addr, address_size_ = found->ai_addrlen);
    freeaddrinfo(found);
  }
  if (address_.ss_family == AF_INET6 && !may_use(Feature::ipv6)) {
    address_size_ = 0;
    return warn("not listening: %s for IPv6", ForbiddenReason(Feature::ipv6).text);
  }
  if (is_loopback(reinterpret_cast<sockaddr&>(address_)) || settings.token[0] != '\0') return;
  warn("not listening on %s:%u: an address that is not loopback needs KYMO_TOKEN", host, port);
  address_size_ = 0;
}

void Listener::open(const Settings& settings) {
  if (address_size_ == 0 || !may_use(Feature::listening)) return;
  token_ = settings.token;
  const bool random_token = token_[0] == '\0';
  if (random_token) {
    TokenText token{};
    if (!make_token(token)) return warn("not listening: no random numbers for a token: %m");
    std::memcpy(token_.data(), token.data(), token.size());
  }
  if (bind_and_listen(settings)) publish(settings.launcher[0] == '\0' && (random_token || settings.address.port == 0));
}

bool Listener::bind_and_listen(const Settings& settings) {
  descriptor_ = move_high(socket(address_.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (descriptor_ >= 0) set_option(descriptor_, SOL_SOCKET, SO_REUSEADDR);
  if (descriptor_ < 0 || bind(descriptor_, reinterpret_cast<sockaddr*>(&address_), address_size_) != 0 ||
      listen(descriptor_, SOMAXCONN) != 0) {
    warn("cannot listen on %s:%u: %m", settings.address.host.data(), settings.address.port);
    close_descriptor(descriptor_);
    return false;
  }
  // A connection is not accepted until it has sent data, so a flood cannot push a client out before its hello is read.
  set_option(descriptor_, IPPROTO_TCP, TCP_DEFER_ACCEPT);
  return true;
}

void Listener::publish(bool is_only_way_in) {
  sockaddr_storage address{};
  socklen_t length = sizeof address;
  char host[NI_MAXHOST] = {};
  char port[NI_MAXSERV] = {};
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &length);
  getnameinfo(reinterpret_cast<sockaddr*>(&address), length, host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);

  for (const DiscoveryPlace place : kDiscoveryPlaces) {
    PathText folder{};
    PathText draft{};
    if (!find_discovery_folder(place, true, folder)) continue;
    std::snprintf(entry_.data(), entry_.size(), "%.4000s/%d", folder.data(), getpid());
    std::snprintf(draft.data(), draft.size(), "%.4000s/%d.new", folder.data(), getpid());
    const int file = ::open(draft.data(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0) continue;
    char text[1024];
    const int size = std::snprintf(text, sizeof text, "start=%lu\nhost=%.100s\nport=%s\ntoken=%s\nname=%.255s\n",
                                   process_start(getpid()), host, port, token_.data(), program_name());
    const bool written = write(file, text, static_cast<size_t>(size)) == size;
    ::close(file);
    if (written && rename(draft.data(), entry_.data()) == 0) return;
    unlink(draft.data());
  }
  entry_[0] = '\0';
  if (is_only_way_in)
    warn("clients cannot find this program: no private folder can be written in XDG_RUNTIME_DIR or /tmp: %m");
}

void Listener::close() {
  if (entry_[0] != '\0') unlink(entry_.data());
  abandon();
}

void Listener::abandon() {
  entry_[0] = '\0';
  close_descriptor(descriptor_);
}

int Listener::accept() const {
  const int connection = move_high(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (connection >= 0) set_option(connection, IPPROTO_TCP, TCP_NODELAY);
  return connection;
}

}  // namespace kymo::server
