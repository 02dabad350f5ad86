#pragma once

#include <unistd.h>

#include <fstream>
#include <string>

#include "common/base/time.hpp"

namespace kymo::test {

/// The time that a hypervisor has taken from this machine's cores. The kernel's records of switches count it as running
/// time, and a thread's CPU clock does not.
inline Nanos stolen_time() {
  std::ifstream totals("/proc/stat");
  std::string eighth;
  for (int column = 0; column <= 8; ++column) totals >> eighth;
  return std::stoll(eighth) * kSecond / sysconf(_SC_CLK_TCK);
}

}  // namespace kymo::test
