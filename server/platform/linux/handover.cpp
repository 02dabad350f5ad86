#include "server/platform/handover.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include "common/base/bytes.hpp"
#include "server/platform/features.hpp"

namespace kymo::server {
namespace {

/// Anyone on the machine can connect to an abstract socket, or take its name in another network namespace.
bool is_own_process(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == getpid();
}

/// One byte, with room for descriptors.
struct Message {
  Message() = default;
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  uint8_t* descriptor(size_t index) { return CMSG_DATA(reinterpret_cast<cmsghdr*>(control)) + index * sizeof(int); }

  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(Handover::kMostDescriptors * sizeof(int))] = {};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

}  // namespace

void Handover::keep(int socket) {
  close();
  // A larger table would take the kernel some 15 ms.
  constexpr int kSmallTable = 64;
  socket_ = move_high(socket, kSmallTable);
  identity_ = FileIdentity::of(socket_);
}

bool Handover::listen() {
  constexpr int kBacklog = 8;
  if (!may_use(Feature::handover, Feature::serving)) return false;
  keep(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // With no name given, the kernel chooses an abstract one.
  address_ = {.sun_family = AF_UNIX};
  address_size_ = sizeof address_;
  auto* address = reinterpret_cast<sockaddr*>(&address_);
  if (bind(socket_, address, sizeof address_.sun_family) == 0 && ::listen(socket_, kBacklog) == 0 &&
      getsockname(socket_, address, &address_size_) == 0)
    return true;
  close();
  return false;
}

bool Handover::send(std::span<int* const> descriptors) const {
  if (!may_use(Feature::handover)) return false;
  Message message;
  size_t count = 0;
  for (const int* descriptor : descriptors) {
    if (*descriptor >= 0) store(message.descriptor(count++), *descriptor);
  }
  auto* control = reinterpret_cast<cmsghdr*>(message.control);
  control->cmsg_len = static_cast<socklen_t>(CMSG_LEN(count * sizeof(int)));
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  message.header.msg_controllen = static_cast<socklen_t>(CMSG_SPACE(count * sizeof(int)));
  int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool is_sent = connect(socket, reinterpret_cast<const sockaddr*>(&address_), address_size_) == 0 &&
                       is_own_process(socket) && sendmsg(socket, &message.header, MSG_NOSIGNAL) == 1;
  close_descriptor(socket);
  return is_sent;
}

void Handover::accept() {
  int caller = -1;
  while ((caller = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0 && !is_own_process(caller))
    ::close(caller);
  keep(caller);
}

void Handover::receive(std::span<int* const> descriptors) const {
  Message message;
  const bool is_received = may_use(Feature::handover) && recvmsg(socket(), &message.header, MSG_CMSG_CLOEXEC) == 1 &&
                           message.header.msg_controllen >= CMSG_LEN(0);
  const size_t count =
      is_received ? (reinterpret_cast<cmsghdr*>(message.control)->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
  size_t index = 0;
  for (int* descriptor : descriptors) {
    if (*descriptor >= 0) *descriptor = index < count ? move_high(load<int>(message.descriptor(index++))) : -1;
  }
}

void Handover::close() {
  if (socket_ >= 0 && may_use(Feature::serving) && socket() >= 0) ::close(socket_);
  socket_ = -1;
  identity_ = {};
}

}  // namespace kymo::server
