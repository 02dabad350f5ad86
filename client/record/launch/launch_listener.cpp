#include "client/record/launch/launch_listener.hpp"

#include <glob.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "client/record/target.hpp"
#include "server/observe/sources/launcher_socket.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

constexpr const char* kSocketPrefix = "kymo-";

/// Descendants are accepted whatever their user, since a service that root launches may well change its user.
bool is_descendant(int pid) {
  constexpr int kMostGenerations = 1000;
  for (int generation = 0; generation < kMostGenerations && pid > 1 && pid != getpid(); ++generation)
    pid = sources::read_task(pid).value_or(sources::TaskState()).parent;
  return pid == getpid();
}

/// Newer kernels give a pidfd with the socket, even for a process that has been reaped by now.
File process_of(const Caller& caller) {
  constexpr int kPeerPidfd = 77;
  int process = -1;
  socklen_t size = sizeof process;
  if (getsockopt(caller.socket.descriptor(), SOL_SOCKET, kPeerPidfd, &process, &size) != 0)
    process = static_cast<int>(syscall(SYS_pidfd_open, caller.pid, 0));
  return {process, {}};
}

bool screen_peer(Caller& caller) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(caller.socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      (peer.uid != geteuid() && peer.uid != 0 && !is_descendant(peer.pid)))
    return false;
  caller.pid = peer.pid;
  caller.process = process_of(caller);
  return true;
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
  return callers_.listen_at(reinterpret_cast<const sockaddr&>(address), length) != nullptr;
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
  callers_.screen = screen_peer;
  if (!callers_.open(token_.data()) || !listen_at(address, length))
    return system_error("cannot listen for the program", errno);
  for (const char* folder : sources::kLauncherFolders) listen_in(folder, socket_name);
  start_ = process_start(getpid());
  return socket_name + ":" + token_.data();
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

}  // namespace kymo::record
