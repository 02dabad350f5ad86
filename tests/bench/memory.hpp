#pragma once

#include <cstdint>
#include <fstream>
#include <string>

namespace kymo::test {

/// Since the process's last exec; getrusage would count its parent's pages from before that too. 0 once it has ended.
inline int64_t peak_resident_bytes(const std::string& pid = "self") {
  std::ifstream status("/proc/" + pid + "/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

}  // namespace kymo::test
