// The machine's processor cores. A virtual machine may have hundreds that are possible, and two that are online.
#pragma once

#include <bitset>

#include "common/format/observation.hpp"

namespace kymo::sources {

using CoreSet = std::bitset<kMaxCores>;

/// Reads one of the kernel's lists of cores, such as `0-3,8`. Anything else gives an empty set.
CoreSet parse_core_list(std::string_view text);

/// The cores on which a thread can run now. The set is never empty.
CoreSet online_cores();

/// One more than the highest number of an online core: the size of a table that is indexed by core.
uint32_t count_cores();

/// The online cores, for the addresses of a `setup` observation. Empty if they are all of those below `count_cores`.
std::span<const uint64_t> list_online_cores(std::array<uint64_t, kMaxSampleDepth>& room);

}  // namespace kymo::sources
