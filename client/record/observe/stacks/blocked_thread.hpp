// Reads the registers and stacks of another process's blocked threads. That needs ptrace permission, but the thread is
// never stopped.
#pragma once

#include <vector>

#include "client/namespaces.hpp"
#include "client/symbols/native/unwind_rule.hpp"

namespace kymo::record {

struct BlockedThread {
  Registers registers;    // only the stack pointer and the instruction pointer
  long system_call = -1;  // -1 if the thread waits outside one, as for a page
  std::array<uint64_t, 6> arguments{};

  [[nodiscard]] bool is_same_wait(const BlockedThread& other) const {
    return registers.counter == other.registers.counter && registers.values == other.registers.values &&
           arguments == other.arguments;
  }
};

/// Returns none, with errno 0, if the thread is running, and also none if access is refused.
std::optional<BlockedThread> read_blocked(int pid, int thread);

/// Copies the thread's memory from `address` on into `room`, as far as it is mapped. Returns the filled part.
Bytes copy_memory(int thread, uint64_t address, MutableBytes room);

}  // namespace kymo::record
