// The fixture for tests of programs that run under the preloaded libraries.
#pragma once

#include "tests/support/queries.hpp"

namespace kymo::test {

Words unmodified(const std::string& scenario, int number = 0);

/// One run of `kymo record OPTIONS -- PROGRAM`.
class Traced {
 public:
  Traced(const Words& options, const Words& program, const Words& variables = {});

  /// Checks that the program succeeded, and that its capture is complete and needed no repair.
  void check_clean() const;
  /// Checks that the program gives the same status and output when it runs alone.
  void check_unchanged() const;

  [[nodiscard]] std::map<std::string, Numbers> locks() const { return recording.rows({"stats", "--locks"}); }
  /// The sums over all call paths that end with these names. Each name has a `>` before it.
  [[nodiscard]] Numbers allocations(const std::string& end, const Words& options = {}) const;
  /// The call paths that end with these names, in the same form.
  [[nodiscard]] Words paths(const std::string& end) const;

  Folder folder;
  Recording recording{folder / "traced"};
  Outcome outcome;

 private:
  Words program_;
  Words variables_;
};

}  // namespace kymo::test
