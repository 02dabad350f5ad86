// Looks into another process's blocked threads. That takes a debugger's rights, but the thread is never stopped.
#pragma once

#include "client/namespaces.hpp"
#include "client/symbols/native/unwind_rule.hpp"

namespace kymo::record {

/// Of a thread that is blocked, without disturbing it: only its stack pointer and instruction. None while it runs, with
/// errno 0, or if it may not be looked at.
std::optional<Registers> registers_of_blocked(int pid, int thread);

/// Fills as much of `room` as is mapped from `address` on.
Bytes copy_memory(int thread, uint64_t address, MutableBytes room);

}  // namespace kymo::record
