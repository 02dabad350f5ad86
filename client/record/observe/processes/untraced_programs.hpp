#pragma once

#include <map>
#include <set>
#include <string>

#include "client/namespaces.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

/// Under --locks or --memory, warns of each program that has run without the tracing libraries, so that its waits and
/// allocations are not taken to be none.
class UntracedPrograms {
 public:
  /// What the libraries record, for the warning.
  const char* traced = "locks and allocations";

  /// Processes an observation of one of the launched processes.
  void take(const Observation& observation, Observe observe);
  /// Checks the programs that are still running.
  void finish(Observe observe);

 private:
  /// What a process has mapped since its last exec.
  struct Program {
    std::string name;
    bool has_code = false;
    bool has_loader = false;
    bool has_c_library = false;  // which the loader maps after the preloaded libraries
    bool is_traced = false;
  };

  void warn_if_untraced(uint32_t pid, Observe observe);

  std::map<uint32_t, Program> programs_;  // by pid
  std::set<std::string> reported_;
};

}  // namespace kymo::record
