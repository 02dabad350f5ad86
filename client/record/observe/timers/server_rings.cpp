#include "client/record/observe/timers/server_rings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <bit>

namespace kymo::record {
namespace {

/// Returns a descriptor of the process's ring, or -1. The server's thread has a descriptor table of its own.
int open_ring_of_server(int pid) {
  int ring = -1;
  sources::visit_numbers(sources::Path("/proc/%d/task", pid), [&](int thread) {
    const std::optional<sources::TaskState> task = ring < 0 ? sources::read_task(pid, thread) : std::nullopt;
    if (!task || std::string_view(task->name.data()) != kServerThreadName) return;
    sources::visit_numbers(sources::Path("/proc/%d/task/%d/fd", pid, thread), [&](int descriptor) {
      const sources::Path link("/proc/%d/task/%d/fd/%d", pid, thread, descriptor);
      char target[32] = {};
      if (ring >= 0 || readlink(link, target, sizeof target - 1) < 0 ||
          !std::string_view(target).starts_with("/memfd:kymo "))
        return;
      // The server's arena has the same name, and a size of whole pages.
      ring = open(link, O_RDWR | O_CLOEXEC | O_NONBLOCK);
      if (ring >= 0 &&
          !std::has_single_bit(static_cast<size_t>(lseek(ring, 0, SEEK_END)) - sizeof(sources::SampleRingHeader)))
        close(std::exchange(ring, -1));
    });
  });
  return ring;
}

}  // namespace

RingSource rings_of_servers(std::set<int> pids) {
  constexpr Nanos kPatience = 3 * kSecond;
  constexpr Nanos kInterval = 20 * kMillisecond;
  return {
      sources::TimerSamples::in_kernel, -1,
      [waiting = std::move(pids), deadline = now() + kPatience, due = Nanos{0}](Callback<uint32_t, int> take) mutable {
        if (now() < due || due > deadline) return;
        std::erase_if(waiting, [&](int pid) {
          const int ring = open_ring_of_server(pid);
          if (ring >= 0) take(static_cast<uint32_t>(pid), ring);
          return ring >= 0 && close(ring) == 0;
        });
        due = now() + kInterval;
      }};
}

}  // namespace kymo::record
