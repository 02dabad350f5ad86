#pragma once

#include <mutex>
#include <vector>

#include "common/result.hpp"

namespace kymo {

/// How a program ended: by a signal, or with a code.
struct ProgramExit {
  int code = 0;
  int signal = 0;

  /// As a shell reports it.
  [[nodiscard]] int status() const { return signal != 0 ? 128 + signal : code; }
  /// "exited with status 1", "was killed by SIGSEGV".
  [[nodiscard]] std::string describe() const;
};

/// A launched program. It shares this process's input, output and process group. Any thread may call anything.
class Program {
 public:
  /// `launcher` is the value that tells its servers where to connect.
  Status launch(const std::vector<std::string>& command, const std::string& launcher);

  /// Never waits.
  std::optional<ProgramExit> exit();

  /// Does nothing once the program has ended, when its pid may be another's.
  void send(int signal);

 private:
  std::mutex mutex_;
  int pid_ = 0;
  std::optional<ProgramExit> exit_;
};

}  // namespace kymo
