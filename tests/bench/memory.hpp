// Reads a process's peak memory use from /proc.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>

namespace kymo::test {

/// The peak since the process's last exec, or 0 once it has ended. getrusage would also count the parent's pages from
/// before the exec.
inline int64_t peak_resident_bytes(const std::string& pid = "self") {
  std::ifstream status("/proc/" + pid + "/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

}  // namespace kymo::test
