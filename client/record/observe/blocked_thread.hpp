// Reads the registers and stacks of another process's blocked threads. That needs ptrace permission, but the thread is
// never stopped.
#pragma once

#include "client/namespaces.hpp"
#include "client/symbols/native/unwind_rule.hpp"

namespace kymo::record {

/// The stack pointer and instruction pointer of a blocked thread. Returns none, with errno 0, if the thread is running,
/// and also none if access is refused.
std::optional<Registers> registers_of_blocked(int pid, int thread);

/// Copies the thread's memory from `address` on into `room`, as far as it is mapped. Returns the filled part.
Bytes copy_memory(int thread, uint64_t address, MutableBytes room);

}  // namespace kymo::record
