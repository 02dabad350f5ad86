#include "server/transport/sinks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "server/api/warnings.hpp"
#include "server/observe/sources/launcher_socket.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/system.hpp"

namespace kymo::server {
namespace {

constexpr int kMaxAttempts = 1000;

/// Replaces `%p`, but not in the name of the folder that the program started in, and puts `mark` before the extension.
bool expand(std::string_view pattern, const char* mark, PathText& path) {
  char pid[16];
  std::snprintf(pid, sizeof pid, "%d", getpid());
  errno = ENAMETOOLONG;
  size_t extension = pattern.find_last_of("./");
  if (extension == std::string_view::npos || pattern[extension] == '/') extension = pattern.size();
  const size_t first = length_of_origin(pattern);
  path = {};
  ByteWriter out({reinterpret_cast<uint8_t*>(path.data()), path.size() - 1});
  for (size_t index = 0; index <= pattern.size(); ++index) {
    if (index == extension) out.put_bytes(as_bytes(mark));
    if (index >= first && index + 1 < pattern.size() && pattern[index] == '%' && pattern[index + 1] == 'p') {
      out.put_bytes(as_bytes(pid));
      ++index;
    } else if (index < pattern.size()) {
      out.put_bytes(bytes_of(pattern[index]));
    }
  }
  return out.ok();
}

/// Empties a regular file, and keeps other users out of it. A pipe or a device is left as it is.
bool make_private(int file) {
  struct stat status {};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return true;
  fchmod(file, S_IRUSR | S_IWUSR);  // some file systems have no modes
  return ftruncate(file, 0) == 0;
}

}  // namespace

int open_output(const Settings& settings) {
  PathText path{};
  for (int attempt = settings.output_is_taken ? 1 : 0; attempt < kMaxAttempts; ++attempt) {
    char mark[32] = {};
    if (attempt == 1) std::snprintf(mark, sizeof mark, ".%d", getpid());
    if (attempt > 1) std::snprintf(mark, sizeof mark, ".%d.%d", getpid(), attempt);
    if (!expand(settings.output.data(), mark, path)) break;
    int file = move_high(
        open(path.data(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (attempt != 0 ? O_EXCL : 0), 0600));
    if (file < 0 && errno == EEXIST) continue;
    if (file < 0) break;
    if ((flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && make_private(file)) return file;
    close_descriptor(file);
  }
  warn("cannot write KYMO_OUTPUT to %s: %m", path.data());
  return -1;
}

int open_snapshot(const Settings& settings, int& number) {
  const std::string_view given = settings.snapshot.data();
  struct stat status {};
  const bool is_folder =
      given.empty() || given.ends_with('/') || (stat(given.data(), &status) == 0 && S_ISDIR(status.st_mode));
  const sources::Path in_folder("%.3000s/%.200s-%%p.kymo", given.empty() ? "." : given.data(), program_name());
  PathText path{};
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    char mark[16];
    std::snprintf(mark, sizeof mark, "-%d", ++number);
    if (!expand(is_folder ? static_cast<const char*>(in_folder) : given, mark, path)) break;
    const int file = move_high(open(path.data(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file >= 0) return file;
    if (errno != EEXIST) break;
  }
  warn("cannot write a snapshot to %s: %m", path.data());
  return -1;
}

int connect_to_launcher(const Settings& settings, int mapping, Nanos& interval) {
  const std::string_view text = settings.launcher.data();
  const size_t first = text.find(':');
  const size_t last = text.rfind(':');
  if (first == last) {
    warn("%s is not one that `kymo` set, and is ignored", kLauncherVariable);
    return -1;
  }
  std::string_view milliseconds = text.data() + last + 1;
  interval = static_cast<Nanos>(std::min<uint64_t>(sources::take_number(milliseconds), 1000)) * kMillisecond;
  const int connection = move_high(sources::connect_to_launcher({text.data(), last}, mapping));
  if (connection < 0) warn("cannot reach the `kymo` that launched this program: %m");
  return connection;
}

}  // namespace kymo::server
