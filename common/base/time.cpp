#include "common/base/time.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace kymo {

constinit ClockOffsets clock_offsets;

namespace {

/// How far `clock` is ahead of CLOCK_MONOTONIC. A try that was interrupted is repeated.
Nanos lead_of(clockid_t clock) {
  constexpr int kMostTries = 10;
  constexpr Nanos kUninterrupted = 20 * kMicrosecond;
  for (int tries = 1;; ++tries) {
    const Nanos before = read_clock(CLOCK_MONOTONIC);
    const Nanos time = read_clock(clock);
    const Nanos width = read_clock(CLOCK_MONOTONIC) - before;
    if (std::abs(width) < kUninterrupted || tries == kMostTries) return time - (before + width / 2);
  }
}

/// Takes the next number from `text`, past whatever stands before it.
int64_t take_number(std::string_view& text) {
  while (!text.empty() && text[0] != '-' && (text[0] < '0' || text[0] > '9')) text.remove_prefix(1);
  int64_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

struct Offsets {
  Nanos monotonic = 0;
  Nanos boottime = 0;
};

/// The file has a line for each of the two clocks: its name or number, seconds, and nanoseconds.
bool read_offsets(const char* path, Offsets& offsets) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  std::array<char, 256> buffer{};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  if (size <= 0) return false;
  std::string_view text(buffer.data(), static_cast<size_t>(size));
  for (Nanos* offset : {&offsets.monotonic, &offsets.boottime}) {
    while (!text.empty() && text[0] != ' ') text.remove_prefix(1);
    const int64_t seconds = take_number(text);
    *offset = seconds * kSecond + take_number(text);
  }
  return true;
}

/// The inode that identifies the namespace at a /proc/PID/ns path, or 0 if it cannot be read.
ino_t namespace_at(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 ? status.st_ino : 0;
}

using ProcPath = std::array<char, 64>;

ProcPath path_in_parent(std::string_view name) {
  ProcPath path{"/proc/"};
  char* end = std::to_chars(path.data() + std::strlen(path.data()), path.data() + path.size(), getppid()).ptr;
  std::memcpy(end, name.data(), name.size());
  return path;
}

/// The kernel shows the offsets that a process's children will get. Between `unshare` and `exec` those are not its own.
bool find_own_offsets(Offsets& offsets) {
  constexpr ino_t kInitialNamespace = 0xEFFFFFFA;  // the kernel's PROC_TIME_INIT_INO
  if (!read_offsets("/proc/self/timens_offsets", offsets)) return false;
  if (offsets.monotonic == clock_offsets.monotonic && offsets.boottime == clock_offsets.boottime) return true;
  const ino_t own = namespace_at("/proc/self/ns/time");
  if (own == namespace_at("/proc/self/ns/time_for_children")) return true;
  offsets = {};
  return own == kInitialNamespace || (own == namespace_at(path_in_parent("/ns/time_for_children").data()) &&
                                      read_offsets(path_in_parent("/timens_offsets").data(), offsets));
}

// How far two clocks were ahead of CLOCK_MONOTONIC when the offsets were last read.
constinit std::atomic<Nanos> realtime_lead = kStartOfTime;
constinit std::atomic<Nanos> boottime_lead = kStartOfTime;

/// Reads the offsets before the program can change its root folder, or forbid itself to open files.
__attribute__((constructor(101))) void at_start() {
  follow_time_namespace();
}

}  // namespace

void follow_time_namespace() {
  const auto has_moved = [](clockid_t clock, std::atomic<Nanos>& known_lead) {
    constexpr Nanos kNoise = 20 * kMicrosecond;
    const Nanos lead = lead_of(clock);
    return std::abs(lead - known_lead.exchange(lead)) > kNoise;
  };
  const int error = errno;
  const bool realtime_has_moved = has_moved(CLOCK_REALTIME, realtime_lead);
  const bool boottime_has_moved = has_moved(CLOCK_BOOTTIME, boottime_lead);
  if (Offsets offsets; (realtime_has_moved || boottime_has_moved) && find_own_offsets(offsets)) {
    clock_offsets.monotonic = offsets.monotonic;
    clock_offsets.boottime = offsets.boottime;
  }
  errno = error;
}

Nanos time_suspended() {
  return lead_of(CLOCK_BOOTTIME) - (clock_offsets.boottime - clock_offsets.monotonic);
}

}  // namespace kymo
