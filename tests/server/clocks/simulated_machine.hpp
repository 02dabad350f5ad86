// The clocks of one process, with suspends and changes of the cycle counter. The real machine is left alone.
//
// A suspend takes no real time: the counter and CLOCK_BOOTTIME step, and CLOCK_MONOTONIC_RAW does not. Wherever it can,
// a simulation starts with false clocks and ends with the true ones, so that a launcher sees the same change.
#pragma once

#include <string_view>

namespace machine {

/// Call this before the first event. Returns false for a change that simulated_machine.cpp does not list.
bool prepare(std::string_view change);

/// Makes the next step of that change, if there is one.
void step();

/// Wakes the server as the kernel does at a resume, and waits until it has read the clocks.
void announce_resume();

}  // namespace machine
