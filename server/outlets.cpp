#include "server/outlets.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "server/system.hpp"

namespace kymo::server {
namespace {

constexpr int kMaxAttempts = 1000;

/// Replaces `%p`. From the second attempt on, the pid and then the attempt's number go before the extension.
bool expand(std::string_view pattern, int attempt, PathText& path) {
  char pid[16];
  std::snprintf(pid, sizeof pid, "%d", getpid());
  char mark[32] = {};
  if (attempt == 1) std::snprintf(mark, sizeof mark, ".%s", pid);
  if (attempt > 1) std::snprintf(mark, sizeof mark, ".%s.%d", pid, attempt);

  size_t extension = pattern.find_last_of("./");
  if (extension == std::string_view::npos || pattern[extension] == '/') extension = pattern.size();
  path = {};
  ByteWriter out({reinterpret_cast<uint8_t*>(path.data()), path.size() - 1});
  for (size_t index = 0; index <= pattern.size(); ++index) {
    if (index == extension) out.put_bytes(as_bytes(mark));
    if (index + 1 < pattern.size() && pattern[index] == '%' && pattern[index + 1] == 'p') {
      out.put_bytes(as_bytes(pid));
      ++index;
    } else if (index < pattern.size()) {
      out.put_bytes(bytes_of(pattern[index]));
    }
  }
  return out.ok();
}

}  // namespace

int open_output(const Settings& settings) {
  PathText path{};
  for (int attempt = settings.output_is_taken ? 1 : 0; attempt < kMaxAttempts; ++attempt) {
    errno = ENAMETOOLONG;
    if (!expand(settings.output.data(), attempt, path)) break;
    int file =
        move_high(open(path.data(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (attempt != 0 ? O_EXCL : 0), 0600));
    if (file < 0 && errno == EEXIST) continue;
    if (file < 0) break;
    if (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
      if (ftruncate(file, 0) == 0 || errno == EINVAL) return file;  // a pipe or a device has no length
    }
    close_descriptor(file);
  }
  warn("cannot write KYMO_OUTPUT to %s: %m", path.data());
  return -1;
}

int connect_to_launcher(const Settings& settings, std::string_view& token) {
  const std::string_view text = settings.launcher.data();
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    warn("%s is not one that `kymo` set, and is ignored", kLauncherVariable);
    return -1;
  }
  token = text.data() + colon + 1;
  sockaddr_un address{};
  const socklen_t length = abstract_address({text.data(), colon}, address);
  int connection = move_high(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connection >= 0 && connect(connection, reinterpret_cast<sockaddr*>(&address), length) == 0) {
    // Once the launcher has gone, anyone could take its name.
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
        (peer.uid == geteuid() || peer.uid == 0)) {
      return connection;
    }
    errno = EPERM;
  }
  warn("cannot reach the `kymo` that launched this program: %m");
  close_descriptor(connection);
  return -1;
}

}  // namespace kymo::server
