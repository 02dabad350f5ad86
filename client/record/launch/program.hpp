#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"

namespace kymo::record {

/// How a program ended: by a signal, or with a code.
struct ProgramExit {
  int code = 0;
  int signal = 0;

  /// As a shell reports it.
  [[nodiscard]] int status() const { return signal != 0 ? 128 + signal : code; }
  /// "exited with status 1", "was killed by SIGSEGV".
  [[nodiscard]] std::string describe() const;
};

/// Each process of a launched program takes a descriptor, and so does each thread on each core of a joined one.
/// Programs that are launched keep the old limit.
void allow_many_descriptors();

/// A launched program. It shares this process's input, output and process group. Any thread may call anything.
class Program {
 public:
  /// It starts in `folder`, unless that is empty, with `variables` (NAME=value) over this process's, and then
  /// `last_variables`, which replace none. `before_exec` is given its pid while it waits to begin.
  Status launch(const std::vector<std::string>& command, const std::string& folder,
                const std::vector<std::string>& variables, const std::vector<std::string>& last_variables,
                const std::function<void(int)>& before_exec);

  /// It may be another's once the program has ended.
  [[nodiscard]] int pid() const { return pid_; }

  /// Never waits.
  std::optional<ProgramExit> exit();

  /// Does nothing once the program has ended, when its pid may be another's.
  void send(int signal);

 private:
  std::mutex mutex_;
  int pid_ = 0;
  std::optional<ProgramExit> exit_;
};

}  // namespace kymo::record
