#include "server/observe/sources/jit_map.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {

void observe_jit_line(std::string_view line, uint32_t pid, Nanos time, Observe observe) {
  const uint64_t start = take_number(line, 16);
  const uint64_t addresses[] = {start, start + take_number(line, 16)};
  if (line.ends_with('\r')) line.remove_suffix(1);
  // No function is this large, and a line that says so would take the names of all others.
  constexpr uint64_t kLargest = uint64_t{64} << 20U;
  if (start != 0 && addresses[1] > start && addresses[1] - start <= kLargest && !line.empty())
    observe({Observed::jit, time, pid, 0, kNoCore, 0, 0, line, addresses});
}

void JitMap::catch_up(Nanos time, Observe observe) {
  const Path path("/tmp/perf-%d.map", pid);
  struct stat file {};
  // Anyone can put a file there.
  if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode) || static_cast<uint64_t>(file.st_size) <= offset ||
      file.st_uid != geteuid())
    return;
  offset = visit_lines(
      path, [&](std::string_view line) { observe_jit_line(line, static_cast<uint32_t>(pid), time, observe); }, offset);
}

}  // namespace kymo::sources
