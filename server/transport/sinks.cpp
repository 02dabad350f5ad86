#include "server/transport/sinks.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "server/api/warnings.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/files.hpp"
#include "server/platform/process.hpp"
#include "server/platform/sockets.hpp"

namespace kymo::server {
namespace {

constexpr int kMaxAttempts = 1000;

/// Replaces `%p`, but not in the name of the folder that the program started in, and puts `suffix` before the
/// extension.
bool expand(std::string_view pattern, const char* suffix, PathText& path) {
  char pid[16];
  std::snprintf(pid, sizeof pid, "%d", process_id());
  errno = ENAMETOOLONG;
  size_t extension = pattern.find_last_of("./");
  if (extension == std::string_view::npos || pattern[extension] == '/') extension = pattern.size();
  const size_t first = length_of_origin(pattern);
  path = {};
  ByteWriter out({reinterpret_cast<uint8_t*>(path.data()), path.size() - 1});
  for (size_t index = 0; index <= pattern.size(); ++index) {
    if (index == extension) out.put_bytes(as_bytes(suffix));
    if (index >= first && index + 1 < pattern.size() && pattern[index] == '%' && pattern[index + 1] == 'p') {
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
    char suffix[32] = {};
    if (attempt == 1) std::snprintf(suffix, sizeof suffix, ".%d", process_id());
    if (attempt > 1) std::snprintf(suffix, sizeof suffix, ".%d.%d", process_id(), attempt);
    if (!expand(settings.output.data(), suffix, path)) break;
    int file = open_for_output(path.data(), attempt != 0);
    if (file < 0 && errno == EEXIST) continue;
    if (file < 0) break;
    if (take_for_output(file)) return file;
    close_descriptor(file);
  }
  warn("cannot write KYMO_OUTPUT to %s: %m", path.data());
  return -1;
}

int open_snapshot(const Settings& settings, int& number) {
  const std::string_view given = settings.snapshot.data();
  const bool names_folder = given.empty() || given.ends_with('/') || is_folder(given.data());
  const sources::Path in_folder("%.3000s/%.200s-%%p.kymo", given.empty() ? "." : given.data(), program_name());
  PathText path{};
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    char suffix[16];
    std::snprintf(suffix, sizeof suffix, "-%d", ++number);
    if (!expand(names_folder ? static_cast<const char*>(in_folder) : given, suffix, path)) break;
    const int file = create_new_file(path.data());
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
  const int connection = open_launcher_socket({text.data(), last}, mapping);
  // On another machine than its launcher's, a process of a job calls the recorder instead.
  if (connection < 0 && (settings.recorder.port == 0 || settings.token[0] == '\0'))
    warn("cannot reach the `kymo` that launched this program: %m");
  return connection;
}

}  // namespace kymo::server
