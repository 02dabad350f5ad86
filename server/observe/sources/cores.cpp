#include "server/observe/sources/cores.hpp"

#include <sched.h>

#include <charconv>

#include "common/format/rendezvous.hpp"

namespace kymo::sources {
namespace {

uint32_t end_of(const CoreSet& cores) {
  uint32_t end = kMaxCores;
  while (end > 1 && !cores[end - 1]) --end;
  return end;
}

}  // namespace

CoreSet parse_core_list(std::string_view text) {
  CoreSet cores;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    uint32_t first = 0;
    std::from_chars_result read = std::from_chars(next, end, first);
    uint32_t last = first;
    if (read.ec == std::errc{} && read.ptr != end && *read.ptr == '-') read = std::from_chars(read.ptr + 1, end, last);
    if (read.ec != std::errc{}) break;
    for (uint32_t core = first; core <= last && core < kMaxCores; ++core) cores[core] = true;
    next = read.ptr != end ? read.ptr + 1 : end;
  }
  return cores;
}

CoreSet online_cores() {
  char text[2048];
  CoreSet cores = parse_core_list(read_small_file("/sys/devices/system/cpu/online", text, sizeof text));
  // A container may hide that file, or replace it. The kernel reports only online cores in an affinity mask.
  std::array<uint64_t, kMaxCores / 64> allowed{};
  sched_getaffinity(0, sizeof allowed, reinterpret_cast<cpu_set_t*>(allowed.data()));
  for (uint32_t core = 0; core < kMaxCores; ++core) {
    if ((allowed[core / 64] >> core % 64 & 1U) != 0) cores[core] = true;
  }
  if (cores.none()) cores[0] = true;
  return cores;
}

uint32_t count_cores() {
  return end_of(online_cores());
}

std::span<const uint64_t> list_online_cores(std::array<uint64_t, kMaxSampleDepth>& room) {
  const CoreSet cores = online_cores();
  size_t count = 0;
  for (uint32_t core = 0; core < kMaxCores; ++core) {
    if (!cores[core]) continue;
    if (count == room.size()) return {};
    room[count++] = core;
  }
  return {room.data(), count != end_of(cores) ? count : 0};
}

}  // namespace kymo::sources
