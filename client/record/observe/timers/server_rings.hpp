// Finds the rings in which joined servers share their timers' samples of the kernel.
#pragma once

#include <set>

#include "client/record/observe/timers/timer_rings.hpp"

namespace kymo::record {

/// Each server must be asked for its ring, with kSharedKernelSamples. One that has none after a few seconds is given
/// up, and its time in the kernel is then one row.
RingSource rings_of_servers(std::set<int> pids);

}  // namespace kymo::record
