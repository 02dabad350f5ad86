// Looking into another process's threads, as a debugger may.
#pragma once

#include <functional>

#include "client/symbols/unwind_rule.hpp"

namespace kymo {

/// Of a thread that is blocked, without disturbing it: only its stack pointer and instruction. None while it runs, with
/// errno 0, or if it may not be looked at.
std::optional<Registers> registers_of_blocked(int pid, int thread);

/// Stops the thread for as long as `visit` takes. Returns 0 or an errno.
int visit_stopped(int pid, int thread, const std::function<void(const Registers&)>& visit);

/// Fills as much of `room` as is mapped from `address` on.
Bytes copy_memory(int thread, uint64_t address, MutableBytes room);

}  // namespace kymo
