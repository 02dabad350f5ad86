#include "client/record/launch/launch_listener.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "client/record/target.hpp"
#include "common/format/chunk.hpp"
#include "common/format/records.hpp"
#include "server/observe/sources/launcher_socket.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

constexpr const char* kSocketPrefix = "kymo-";
constexpr Nanos kTimeout = 5 * kSecond;
constexpr size_t kMostPending = 256;
constexpr size_t kMostHelloBytes = 1024;

/// Descendants are accepted whatever their user, since a service that root launches may well change its user.
bool is_descendant(int pid) {
  constexpr int kMostGenerations = 1000;
  for (int generation = 0; generation < kMostGenerations && pid > 1 && pid != getpid(); ++generation)
    pid = sources::read_task(pid).value_or(sources::TaskState()).parent;
  return pid == getpid();
}

/// Newer kernels give a pidfd with the socket, even for a process that has been reaped by now.
File process_of(const LaunchedConnection& caller) {
  constexpr int kPeerPidfd = 77;
  int process = -1;
  socklen_t size = sizeof process;
  if (getsockopt(caller.socket.descriptor(), SOL_SOCKET, kPeerPidfd, &process, &size) != 0)
    process = static_cast<int>(syscall(SYS_pidfd_open, caller.pid, 0));
  return {process, {}};
}

/// Returns what `recv` would. A descriptor that comes with the bytes is kept only if it is a memfd, since other files
/// could block.
ssize_t receive(LaunchedConnection& caller, MutableBytes room) {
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

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

/// Removes the socket files of this user's launchers that were killed. A new file is left, since its launcher may be
/// about to listen.
void remove_stale_sockets(const std::string& folder, size_t name_size) {
  constexpr time_t kLeastAge = 10;
  glob_t found{};
  const std::string pattern = folder + "/" + kSocketPrefix + std::string(name_size - std::strlen(kSocketPrefix), '?');
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
    struct stat status {};
    if (lstat(path, &status) != 0 || !S_ISSOCK(status.st_mode) || status.st_uid != geteuid() ||
        time(nullptr) - status.st_mtime < kLeastAge)
      continue;
    // A live socket refuses a connection of the wrong type with a different error, and is not disturbed by it.
    const File caller(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), {});
    const sockaddr_un address = address_of(path);
    if (connect(caller.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
        errno == ECONNREFUSED)
      unlink(path);
  }
  globfree(&found);
}

}  // namespace

LaunchListener::~LaunchListener() {
  for (const std::string& path : paths_) unlink(path.c_str());
}

bool LaunchListener::listen_at(const sockaddr_un& address, socklen_t length) {
  File listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), {});
  if (bind(listener.descriptor(), reinterpret_cast<const sockaddr*>(&address), length) != 0 ||
      listen(listener.descriptor(), SOMAXCONN) != 0)
    return false;
  watch(listeners_.emplace_back(std::move(listener)));
  return true;
}

/// Listens on a socket file too. Only a process in another network namespace needs it, so a folder that is missing or
/// read-only is no error.
void LaunchListener::listen_in(const std::string& folder, const std::string& name) {
  remove_stale_sockets(folder, name.size());
  const std::string path = folder + "/" + name;
  if (!listen_at(address_of(path), sizeof(sockaddr_un))) return;
  paths_.push_back(path);
  chmod(path.c_str(), ACCESSPERMS);  // a descendant may have changed its user
}

Result<std::string> LaunchListener::open() {
  TokenText name{};
  if (!make_token(name) || !make_token(token_)) return system_error("cannot make a token", errno);
  const std::string socket_name = std::string(kSocketPrefix) + name.data();
  sockaddr_un address{};
  const socklen_t length = abstract_address(socket_name, address);
  events_ = File(epoll_create1(EPOLL_CLOEXEC), {});
  timer_ = File(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), {});
  spare_ = timer_.duplicate();
  if (!events_.is_open() || !spare_.is_open() || !listen_at(address, length))
    return system_error("cannot listen for the program", errno);
  for (const char* folder : sources::kLauncherFolders) listen_in(folder, socket_name);
  start_ = process_start(getpid());
  watch(timer_);
  return socket_name + ":" + token_.data();
}

void LaunchListener::watch(const File& file) const {
  epoll_event interest{EPOLLIN, {}};
  epoll_ctl(events_.descriptor(), EPOLL_CTL_ADD, file.descriptor(), &interest);
}

Status LaunchListener::accept_some(const File& listener) {
  for (size_t count = 0; count < kMostPending; ++count) {
    LaunchedConnection caller{File(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), {})};
    if (const int error = errno; !caller.socket.is_open()) {
      if (error != EMFILE && error != ENFILE) break;
      // Left in the queue, the process would wait for ever. The spare descriptor makes room to accept and close its
      // connection.
      spare_ = File();
      const bool was_there = close(accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)) == 0;
      spare_ = timer_.duplicate();
      return was_there ? system_error("a process was missed", error) : Status();
    }
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(caller.socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        (peer.uid != geteuid() && peer.uid != 0 && !is_descendant(peer.pid)))
      continue;
    caller.pid = peer.pid;
    caller.process = process_of(caller);
    watch(caller.socket);
    pending_connections_.push_back({std::move(caller), now() + kTimeout});
  }
  return {};
}

/// Reads and checks as much of the hello as has arrived. Never reads beyond the hello.
LaunchListener::HelloResult LaunchListener::read_hello(PendingConnection& pending) const {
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
  pending.caller.preamble = load<Preamble>(bytes.data());
  return tokens_match(HelloRecord::read(in).token, token_.data()) ? HelloResult::valid_hello
                                                                  : HelloResult::invalid_hello;
}

bool LaunchListener::expects_connections() const {
  bool found = false;
  sources::visit_numbers("/proc", [&](int pid) {
    if (found || process_start(pid) < start_) return;
    std::ostringstream variables;
    variables << std::ifstream(sources::Path("/proc/%d/environ", pid)).rdbuf();
    found = variables.str().find(token_.data()) != std::string::npos && has_kymo_in_it(pid);
  });
  return found;
}

Status LaunchListener::admit(std::vector<LaunchedConnection>& admitted) {
  Status status;
  for (const File& listener : listeners_) {
    if (Status accepted = accept_some(listener); !accepted.ok()) status = std::move(accepted);
  }
  const Nanos time = now();
  for (auto pending = pending_connections_.begin(); pending != pending_connections_.end();) {
    const HelloResult verdict = read_hello(*pending);
    if (verdict == HelloResult::undecided && time < pending->deadline) {
      ++pending;
      continue;
    }
    epoll_ctl(events_.descriptor(), EPOLL_CTL_DEL, pending->caller.socket.descriptor(), nullptr);
    if (verdict == HelloResult::valid_hello) admitted.push_back(std::move(pending->caller));
    pending = pending_connections_.erase(pending);
  }
  while (pending_connections_.size() > kMostPending) pending_connections_.pop_front();
  const itimerspec alarm{{},
                         to_timespec(pending_connections_.empty() ? 0 : pending_connections_.front().deadline - time)};
  timerfd_settime(timer_.descriptor(), 0, &alarm, nullptr);
  return status;
}

}  // namespace kymo::record
