// Runs real processes from tests. Every wait has a timeout, and throws when it expires.
#pragma once

#include <functional>
#include <vector>

#include "common/base/time.hpp"
#include "tests/support/folder.hpp"

namespace kymo::test {

using Words = std::vector<std::string>;

constexpr Nanos kTimeout = 60 * kSecond;

/// The path of one of the programs that were built.
std::string built(const std::string& name);

void wait_until(const std::string& what, const std::function<bool()>& is_done, Nanos timeout = kTimeout);

struct Outcome {
  int status = 0;  // 128 + N for signal N
  std::string output;
  std::string errors;
  Nanos cpu_time = 0;          // includes that of its own children
  int64_t peak_megabytes = 0;  // at least what the test itself had when it started the child
};

/// A process in a group of its own, which is killed with this object.
class Child {
 public:
  /// `variables` are NAME=value. With `terminal`, that device is the child's terminal and gets its standard error.
  explicit Child(const Words& command, const Words& variables = {}, const std::string& terminal = {});
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  [[nodiscard]] int pid() const { return pid_; }
  void send_line(const std::string& text = {}) const;
  /// Waits for the next line of its output.
  std::string read_line();
  void signal(int number) const;
  bool is_running();
  /// Where the kernel has pidfds, this returns as soon as the child exits, so that short commands can be timed.
  bool ends_within(Nanos timeout);

  /// Closes the child's input, and waits for it to exit. Throws if it has written a capture that breaks the rule in
  /// sum_rule.hpp.
  Outcome wait(Nanos timeout = kTimeout);

 private:
  Folder folder_;
  int pid_ = 0;
  int input_ = -1;
  size_t read_ = 0;
  bool ended_ = false;
  Outcome outcome_;
  Words captures_;  // the files that the command is to write
};

Outcome run(const Words& command, const Words& variables = {});
/// Returns the command's output. Throws with its error output if it failed.
std::string must_succeed(const Outcome& outcome);

/// `kymo` with these arguments.
Words kymo_command(Words arguments);
Outcome kymo(const Words& arguments, const Words& variables = {});

/// `kymo record` on that program.
Words launched_to(const std::string& path, const Words& program, const Words& options = {});

}  // namespace kymo::test
