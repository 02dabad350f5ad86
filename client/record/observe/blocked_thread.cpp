#include "client/record/observe/blocked_thread.hpp"

#include <sys/uio.h>

#include <cerrno>

#include "common/format/rendezvous.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

std::optional<Registers> registers_of_blocked(int pid, int thread) {
  char buffer[256];
  errno = 0;
  std::string_view line =
      read_small_file(sources::Path("/proc/%d/task/%d/syscall", pid, thread), buffer, sizeof buffer);
  // The line ends with the two pointers. If the thread is in a system call, the call and its arguments come first.
  std::array<uint64_t, 2> last{};
  while (!line.empty() && line[0] != '\n') last = {last[1], sources::take_number(line, 16)};
  if (last[0] == 0 || last[1] == 0) return std::nullopt;
  Registers registers{{}, last[1] - 1};
  registers.values[Registers::kStack] = last[0];
  return registers;
}

Bytes copy_memory(int thread, uint64_t address, MutableBytes room) {
  // Each iovec is copied whole or not at all, so there is one for each page.
  constexpr uint64_t kPage = 4096;
  std::vector<iovec> pieces;
  for (uint64_t at = address; at - address < room.size(); at += pieces.back().iov_len)
    pieces.push_back({reinterpret_cast<void*>(at), std::min(kPage - at % kPage, room.size() - (at - address))});
  const iovec to{room.data(), room.size()};
  return room.first(
      static_cast<size_t>(std::max<ssize_t>(process_vm_readv(thread, &to, 1, pieces.data(), pieces.size(), 0), 0)));
}

}  // namespace kymo::record
