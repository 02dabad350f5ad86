#include "client/record/tracy/handshake.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "client/record/tracy/protocol.hpp"

namespace kymo::record::tracy {
namespace {

const Error kCancelled{"the recording was stopped first", true};

Status wait_for(const File& socket, short events, int cancel, const char* silence) {
  constexpr int kTimeoutMs = 5000;
  std::array<pollfd, 2> waits{{{socket.descriptor(), events, 0}, {cancel, POLLIN, 0}}};
  int ready = 0;
  while ((ready = poll(waits.data(), waits.size(), kTimeoutMs)) < 0 && errno == EINTR) {
  }
  if (waits[1].revents != 0) return kCancelled;
  return ready > 0 ? Status() : Error{silence};
}

Result<File> connect_to(const addrinfo& address, int cancel) {
  File socket(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "a socket");
  if (!socket.is_open() ||
      (connect(socket.descriptor(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS))
    return Error{std::strerror(errno)};
  if (const Status status = wait_for(socket, POLLOUT, cancel, "no answer within 5 seconds"); !status.ok())
    return status.error();
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.descriptor(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return Error{std::strerror(error)};
  const int on = 1;
  setsockopt(socket.descriptor(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(socket.descriptor(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  return socket;
}

Result<File> connect_to_any(const addrinfo* addresses, Nanos deadline, int cancel) {
  for (;;) {
    Result<File> socket = connect_to(*addresses, cancel);
    for (const addrinfo* next = addresses->ai_next; next != nullptr && !socket.ok(); next = next->ai_next)
      socket = connect_to(*next, cancel);
    if (socket.ok() || now() >= deadline) return socket;
    if (!sleep_unless_cancelled(10 * kMillisecond, cancel)) return kCancelled;
  }
}

Result<Handshake> offer(const File& socket, uint32_t protocol, int cancel) {
  const std::string greeting = std::string(kGreeting).append(as_text(bytes_of(protocol)));
  send(socket.descriptor(), greeting.data(), greeting.size(), MSG_NOSIGNAL);
  const Status status =
      wait_for(socket, POLLIN, cancel, "no answer within 5 seconds; is another profiler connected to it?");
  if (!status.ok()) return status.error();
  Handshake answer{};
  if (recv(socket.descriptor(), &answer, sizeof answer, 0) != sizeof answer || answer < Handshake::welcome ||
      answer > Handshake::used_up)
    return Error{"it does not speak Tracy's protocol"};
  if (answer == Handshake::used_up)
    return Error{"it has had its one connection; start it again, or build it with TRACY_ON_DEMAND"};
  return answer;
}

}  // namespace

bool sleep_unless_cancelled(Nanos length, int cancel) {
  pollfd wait{cancel, POLLIN, 0};
  return poll(&wait, 1, static_cast<int>(length / kMillisecond)) <= 0;
}

Result<Greeted> greet(const HostAndPort& address, Nanos patience, int cancel) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(address.host.data(), std::to_string(address.port).c_str(), &hints, &found))
    return Error{gai_strerror(error)};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);

  // A program that refuses a version does not say which it has, so the others are tried too, to name it.
  constexpr uint32_t kHighestTried = 128;
  constexpr uint32_t kLowestTried = 40;
  std::vector<uint32_t> protocols;
  for (const Release& release : kReleases) protocols.push_back(release.protocol);
  for (uint32_t other = kLowestTried; other <= kHighestTried; ++other) {
    if (std::ranges::count(kReleases, other, &Release::protocol) == 0) protocols.push_back(other);
  }
  for (size_t index = 0; index < protocols.size(); ++index) {
    Result<File> socket = connect_to_any(found, index == 0 ? now() + patience : 0, cancel);
    if (!socket.ok()) return socket.error();
    const Result<Handshake> answer = offer(*socket, protocols[index], cancel);
    if (!answer.ok()) return answer.error();
    if (*answer != Handshake::welcome) continue;
    if (index >= std::size(kReleases)) return Error{describe_unknown_protocol(protocols[index])};
    return Greeted{std::move(*socket), protocols[index]};
  }
  return Error{describe_unknown_protocol(0)};
}

}  // namespace kymo::record::tracy
