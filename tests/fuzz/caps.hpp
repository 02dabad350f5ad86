// Limits on memory and time, for tests that feed the product bad input.
#pragma once

#include <functional>
#include <string>

namespace kymo::fuzz {

struct Caps {
  size_t mebibytes = 256;  // of address space, beyond what this process has
  unsigned seconds = 5;    // of CPU time; the wall time may be ten times as long
};

/// Runs `work` in a child process. Returns its result, or else a text that starts with "failed: ".
std::string run_capped(const Caps& caps, const std::function<std::string()>& work);

}  // namespace kymo::fuzz
