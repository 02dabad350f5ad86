#pragma once

#include <map>
#include <string>

#include "client/namespaces.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

/// Reads each process's command line from /proc: soon after it starts, and then ever more rarely, since a server writes
/// its title over the command line. Of the environment, only the process's rank in an MPI or Slurm job is kept.
class CommandLines {
 public:
  /// Takes an observation of one of the program's processes.
  void take(const Observation& observation);
  /// Observes the command lines that are due and have changed.
  void poll(Nanos time, Observe observe);

 private:
  struct Watched {
    Nanos due = kStartOfTime;
    Nanos interval = kMillisecond;
    std::string text;
  };

  std::map<uint32_t, Watched> processes_;  // by pid
  Nanos due_ = kEndOfTime;
};

}  // namespace kymo::record
