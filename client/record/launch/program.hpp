// Starts the profiled program as a child process, and tracks how it ends.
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
  bool is_unknown = false;  // the program is on another machine, and the connection has ended first

  /// As a shell reports it.
  [[nodiscard]] int status() const { return signal != 0 ? 128 + signal : code; }
  /// "exited with status 1", "was killed by SIGSEGV".
  [[nodiscard]] std::string describe() const;
};

/// Raises this process's limit on descriptors. Each process of a launched program takes a descriptor, and so does each
/// thread on each core of a program that is joined by pid. Launched programs keep the old limit.
void allow_many_descriptors();

/// A launched program. It shares this process's input, output and process group. Thread-safe.
class Program {
 public:
  Program() = default;
  virtual ~Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Starts `command` in `folder`, unless that is empty. `variables` (NAME=value) override this process's environment.
  /// `last_variables` are appended, and replace nothing. `before_exec` is called with the child's pid while the child
  /// waits to exec.
  Status launch(const std::vector<std::string>& command, const std::string& folder,
                const std::vector<std::string>& variables, const std::vector<std::string>& last_variables,
                const std::function<void(int)>& before_exec);

  /// The pid may be reused once the program has ended.
  [[nodiscard]] virtual int pid() const { return pid_; }

  /// How the program ended, or none while it runs. Never blocks.
  virtual std::optional<ProgramExit> exit();

  /// Sends a signal. Does nothing once the program has ended, since its pid may have been reused.
  virtual void send(int signal);
  /// The terminal has sent this signal to the process group. Passes it on to a program that is not in that group.
  virtual void share_terminal_signal(int /*signal*/) {}

 private:
  std::mutex mutex_;
  int pid_ = 0;
  std::optional<ProgramExit> exit_;
};

}  // namespace kymo::record
