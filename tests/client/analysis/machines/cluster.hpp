// An invented capture of three machines, on each of which a "solver" has the pid 100.
//
//   machine   clock      cores  rank  zones named "step"   its thread
//   box       reference  2      1     1 of 100 ms          runs on core 1
//   node      ± 2 ms     4      0     2 of 100 ms          runs on core 3, but waits for it half of the time
//   box (2)   unknown    none   2     3 of 100 ms          has "bytes" in its zones
//
// The flow "halo" leads from box at 150 ms to node at 350 ms.
#pragma once

#include <string>

namespace kymo::test {

/// Returns `path`.
std::string save_cluster(const std::string& path);

}  // namespace kymo::test
