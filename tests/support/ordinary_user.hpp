// Runs Kymo and the test programs as an unprivileged user.
#pragma once

#include "tests/support/machine.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

/// What a seccomp filter does about perf events, if there is one.
enum class Perf { allow, refuse, kill };

/// Runs programs without privileges, even where the tests have them. That user may not be able to reach the build, so
/// they are copies in a folder that anyone can use.
class OrdinaryUser {
 public:
  explicit OrdinaryUser(Perf perf = Perf::allow);

  /// The path of a copy of one of the programs that were built.
  [[nodiscard]] std::string program(const std::string& name) const;
  [[nodiscard]] Words command(const Words& words) const;
  /// `kymo record`, which must succeed. Returns the capture's path.
  std::string record(const Words& arguments, const Words& variables = {});

  Folder folder;

 private:
  Perf perf_;
  int captures_ = 0;
};

}  // namespace kymo::test
