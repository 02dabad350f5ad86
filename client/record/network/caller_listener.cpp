#include "client/record/network/caller_listener.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/format/chunk.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record {
namespace {

constexpr Nanos kTimeout = 5 * kSecond;
constexpr size_t kMostPending = 256;
constexpr size_t kMostHelloBytes = 1024;

/// Returns what `recv` would. A descriptor that comes with the bytes is kept only if it is a memfd, since other files
/// could block.
ssize_t receive(Caller& caller, MutableBytes room) {
  iovec part{room.data(), room.size()};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t size = recvmsg(caller.socket.descriptor(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (const cmsghdr* header = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
      header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    File passed(load<int>(CMSG_DATA(header)), "the program's mapping");
    if (fcntl(passed.descriptor(), F_GET_SEALS) >= 0) caller.mapping = std::move(passed);
  }
  return size;
}

}  // namespace

bool CallerListener::open(std::string token) {
  token_ = std::move(token);
  events_ = File(epoll_create1(EPOLL_CLOEXEC), {});
  timer_ = File(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), {});
  spare_ = timer_.duplicate();
  if (!events_.is_open() || !spare_.is_open()) return false;
  watch(timer_);
  return true;
}

const File* CallerListener::listen_at(const sockaddr& address, socklen_t length) {
  File listener(socket(address.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), {});
  if (const int on = 1; address.sa_family != AF_UNIX) {
    setsockopt(listener.descriptor(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    // A connection is not accepted until it has sent data, so a flood cannot push a caller out before its hello.
    setsockopt(listener.descriptor(), IPPROTO_TCP, TCP_DEFER_ACCEPT, &on, sizeof on);
  }
  if (bind(listener.descriptor(), &address, length) != 0 || listen(listener.descriptor(), SOMAXCONN) != 0)
    return nullptr;
  watch(listeners_.emplace_back(std::move(listener)));
  return &listeners_.back();
}

void CallerListener::watch(const File& file) const {
  epoll_event interest{EPOLLIN, {}};
  epoll_ctl(events_.descriptor(), EPOLL_CTL_ADD, file.descriptor(), &interest);
}

Status CallerListener::accept_some(const File& listener) {
  for (size_t count = 0; count < kMostPending; ++count) {
    Caller caller{File(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), {})};
    if (const int error = errno; !caller.socket.is_open()) {
      if (error != EMFILE && error != ENFILE) break;
      // Left in the queue, the process would wait for ever. The spare descriptor makes room to accept and close its
      // connection.
      spare_ = File();
      const bool was_there = close(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)) == 0;
      spare_ = timer_.duplicate();
      return was_there ? system_error("a process was missed", error) : Status();
    }
    if (!screen(caller)) continue;
    watch(caller.socket);
    pending_callers_.push_back({std::move(caller), now() + kTimeout});
  }
  return {};
}

/// Reads and checks as much of the hello as has arrived. Never reads beyond the hello.
CallerListener::HelloResult CallerListener::read_hello(PendingCaller& pending) const {
  constexpr size_t kHeadBytes = sizeof(Preamble) + sizeof(ChunkHeader);
  std::vector<uint8_t>& bytes = pending.hello;
  for (;;) {
    const size_t had = bytes.size();
    const size_t wanted = kHeadBytes + (had >= kHeadBytes ? load<ChunkHeader>(&bytes[sizeof(Preamble)]).size : 0);
    if (wanted > kMostHelloBytes) return HelloResult::invalid_hello;
    if (had == wanted) break;
    bytes.resize(wanted);
    const ssize_t size = receive(pending.caller, MutableBytes(bytes).subspan(had));
    if (size == 0 || (size < 0 && errno != EAGAIN)) return HelloResult::invalid_hello;
    bytes.resize(had + static_cast<size_t>(std::max<ssize_t>(size, 0)));
    if (size < 0) return HelloResult::undecided;
  }
  Chunk chunk;
  if (check_preamble(load<Preamble>(bytes.data())) == PreambleCheck::foreign ||
      parse_chunk(Bytes(bytes).subspan(sizeof(Preamble)), chunk) != ChunkCheck::ok ||
      chunk.header.kind != ChunkKind::hello)
    return HelloResult::invalid_hello;
  ByteReader in(chunk.body);
  const HelloRecord hello = HelloRecord::read(in);
  pending.caller.preamble = load<Preamble>(bytes.data());
  pending.caller.identity = hello.client;
  pending.caller.start = hello.position.start;
  if (tokens_match(hello.token, token_)) return HelloResult::valid_hello;
  on_refusal(pending.caller, hello.token.empty() ? kNeedsToken : "wrong token");
  return HelloResult::invalid_hello;
}

Status CallerListener::admit(std::vector<Caller>& admitted) {
  Status status;
  for (const File& listener : listeners_) {
    if (Status accepted = accept_some(listener); !accepted.ok()) status = std::move(accepted);
  }
  const Nanos time = now();
  for (auto pending = pending_callers_.begin(); pending != pending_callers_.end();) {
    const HelloResult verdict = read_hello(*pending);
    if (verdict == HelloResult::undecided && time < pending->deadline) {
      ++pending;
      continue;
    }
    epoll_ctl(events_.descriptor(), EPOLL_CTL_DEL, pending->caller.socket.descriptor(), nullptr);
    if (verdict == HelloResult::valid_hello) admitted.push_back(std::move(pending->caller));
    pending = pending_callers_.erase(pending);
  }
  while (pending_callers_.size() > kMostPending) pending_callers_.pop_front();
  const itimerspec alarm{{}, to_timespec(pending_callers_.empty() ? 0 : pending_callers_.front().deadline - time)};
  timerfd_settime(timer_.descriptor(), 0, &alarm, nullptr);
  return status;
}

}  // namespace kymo::record
