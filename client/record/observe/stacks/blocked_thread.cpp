#include "client/record/observe/stacks/blocked_thread.hpp"

#include <sys/uio.h>

#include <cerrno>

#include "common/format/rendezvous.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

std::optional<BlockedThread> read_blocked(int pid, int thread) {
  char buffer[256];
  errno = 0;
  std::string_view line =
      read_small_file(sources::Path("/proc/%d/task/%d/syscall", pid, thread), buffer, sizeof buffer);
  // The line ends with the two pointers. If the thread is in a system call, the call and its arguments come first.
  BlockedThread blocked;
  if (line.starts_with('-')) {
    sources::take_word(line);
  } else {
    blocked.system_call = static_cast<long>(sources::take_number(line));
    for (uint64_t& argument : blocked.arguments) argument = sources::take_number(line, 16);
  }
  const uint64_t stack = sources::take_number(line, 16);
  const uint64_t counter = sources::take_number(line, 16);
  if (stack == 0 || counter == 0) return std::nullopt;
  blocked.registers.values[Registers::kStack] = stack;
  blocked.registers.counter = counter - 1;
  return blocked;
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
