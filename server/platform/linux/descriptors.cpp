#include "server/platform/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>

#include "server/observe/sources/procfs.hpp"
#include "server/platform/features.hpp"
#include "server/platform/sanitizer.hpp"

namespace kymo::server {

int move_high(int descriptor, int table) {
  if (descriptor < 0) return descriptor;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const int moved =
      fcntl(descriptor, F_DUPFD_CLOEXEC, static_cast<int>(std::min<rlim_t>(limit.rlim_cur, table) * 7 / 8));
  if (moved < 0) return descriptor;
  close(descriptor);
  return moved;
}

void close_descriptor(int& descriptor) {
  if (descriptor >= 0) close(descriptor);
  descriptor = -1;
}

bool take_own_descriptors(int kept) {
  // ThreadSanitizer follows descriptors by their numbers, and would take two tables for a race.
  if (has_thread_sanitizer()) return false;
  constexpr unsigned kUnshareFirst = 2;
  if (may_use(Feature::close_range) && syscall(SYS_close_range, kept + 1, ~0U, kUnshareFirst) == 0) {
    if (kept > 0) syscall(SYS_close_range, 0, kept - 1, 0);
    return true;
  }
  // Before Linux 5.9.
  constexpr const char* kTable = "/proc/thread-self/fd";
  if (!may_use(Feature::unshare_descriptors) || access(kTable, R_OK) != 0 || unshare(CLONE_FILES) != 0) return false;
  close(kept != 0 ? 0 : 1);  // so that the listing finds room, and has a known number
  sources::visit_numbers(kTable, [&](int descriptor) {
    if (descriptor != kept && descriptor > (kept != 0 ? 0 : 1)) close(descriptor);
  });
  return true;
}

FileIdentity FileIdentity::of(int descriptor) {
  if (descriptor < 0) return {};
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? FileIdentity{status.st_dev, status.st_ino} : FileIdentity{};
}

bool poll_descriptors(std::span<PollEntry> entries, int timeout_ms) {
  static_assert(sizeof(PollEntry) == sizeof(pollfd) && offsetof(PollEntry, wanted) == offsetof(pollfd, events) &&
                offsetof(PollEntry, ready) == offsetof(pollfd, revents));
  static_assert(PollEntry::kReadable == POLLIN && PollEntry::kWritable == POLLOUT);
  return poll(reinterpret_cast<pollfd*>(entries.data()), entries.size(), timeout_ms) >= 0 || errno == EINTR;
}

}  // namespace kymo::server
