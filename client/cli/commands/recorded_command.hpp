// Records one run of a shell command into a temporary capture, for `kymo compare --run`.
#pragma once

#include <string>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace kymo::cli {

/// Has a private folder, which it removes. While it lives, Ctrl-C and SIGTERM end the run and not this process.
class CommandRecorder {
 public:
  CommandRecorder();
  ~CommandRecorder();
  CommandRecorder(const CommandRecorder&) = delete;
  CommandRecorder& operator=(const CommandRecorder&) = delete;

  /// Returns the path of the capture, which the next run replaces. The path is empty if the run was stopped: at
  /// `deadline`, or by a signal. Fails if the command does, with the end of what it printed.
  Result<std::string> record(const std::string& command, Nanos deadline);

 private:
  std::string folder_;
};

}  // namespace kymo::cli
