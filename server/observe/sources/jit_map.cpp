#include "server/observe/sources/jit_map.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {

void JitMap::catch_up(Nanos time, Observe observe) {
  const Path path("/tmp/perf-%d.map", pid);
  struct stat file {};
  struct stat process {};
  if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode) || static_cast<uint64_t>(file.st_size) <= offset) return;
  // Anyone can put a file there.
  if (file.st_uid != geteuid() && (stat(Path("/proc/%d", pid), &process) != 0 || file.st_uid != process.st_uid)) return;
  const auto read_line = [&](std::string_view line) {
    const uint64_t start = take_number(line, 16);
    const uint64_t addresses[] = {start, start + take_number(line, 16)};
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (addresses[1] > start && !line.empty())
      observe({Observed::jit, time, static_cast<uint32_t>(pid), 0, kNoCore, 0, 0, line, addresses});
  };
  offset = visit_lines(path, read_line, offset);
}

}  // namespace kymo::sources
