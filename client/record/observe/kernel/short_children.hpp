#pragma once

#include <unordered_map>

#include "client/namespaces.hpp"
#include "server/observe/sources/kernel.hpp"

namespace kymo::record {

/// Finds the threads that keep starting short threads or processes, and separates their perf events from their
/// children's. Such a thread would otherwise get hardly any sample. Separating all threads would slow down every
/// context switch.
class ShortChildren {
 public:
  /// Takes an observation of one of the program's processes.
  void take(const Observation& observation, sources::Kernel& kernel);

 private:
  struct Birth {
    uint32_t parent = 0;
    Nanos time = 0;
  };

  // By thread id.
  std::unordered_map<uint32_t, Birth> births_;
  std::unordered_map<uint32_t, uint32_t> short_children_;
  size_t separated_ = 0;
};

}  // namespace kymo::record
