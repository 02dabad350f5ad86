#include "server/listener.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "server/system.hpp"

namespace kymo::server {
namespace {

void enable(int descriptor, int level, int option) {
  const int on = 1;
  setsockopt(descriptor, level, option, &on, sizeof on);
}

}  // namespace

void Listener::open(const Settings& settings) {
  token_ = settings.token;
  const bool random_token = token_[0] == '\0';
  if (random_token) {
    TokenText token{};
    if (!make_token(token)) return warn("not listening: no random numbers for a token: %m");
    std::memcpy(token_.data(), token.data(), token.size());
  }
  if (bind_and_listen(settings)) publish(random_token || settings.address.port == 0);
}

bool Listener::bind_and_listen(const Settings& settings) {
  const char* host = settings.address.host.data();
  char port[8];
  std::snprintf(port, sizeof port, "%u", settings.address.port);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  // Where `localhost` is ::1 first, clients that try 127.0.0.1 would find nobody.
  if (const int error = getaddrinfo(std::strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, port, &hints, &found)) {
    warn("cannot listen on %s:%s: %s", host, port, gai_strerror(error));
    return false;
  }

  if (!is_loopback(*found->ai_addr) && settings.token[0] == '\0') {
    warn("not listening on %s:%s: an address that is not loopback needs KYMO_TOKEN", host, port);
  } else {
    descriptor_ = move_high(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (descriptor_ >= 0) enable(descriptor_, SOL_SOCKET, SO_REUSEADDR);
    if (descriptor_ < 0 || bind(descriptor_, found->ai_addr, found->ai_addrlen) != 0 || listen(descriptor_, 16) != 0) {
      warn("cannot listen on %s:%s: %m", host, port);
      close_descriptor(descriptor_);
    }
  }
  freeaddrinfo(found);
  return descriptor_ >= 0;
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
    const bool written = dprintf(file, "start=%lu\nhost=%s\nport=%s\ntoken=%s\nname=%.255s\n", process_start(getpid()),
                                 host, port, token_.data(), program_invocation_short_name) > 0;
    ::close(file);
    if (written && rename(draft.data(), entry_.data()) == 0) return;
    unlink(draft.data());
  }
  entry_[0] = '\0';
  if (is_only_way_in)
    warn("clients cannot find this program: no private folder can be written in XDG_RUNTIME_DIR or /tmp");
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
  if (connection >= 0) enable(connection, IPPROTO_TCP, TCP_NODELAY);
  return connection;
}

}  // namespace kymo::server
