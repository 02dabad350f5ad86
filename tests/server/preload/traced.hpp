// Programs that run under the preloaded libraries, and what the command line says of them.
#pragma once

#include "tests/support/queries.hpp"

namespace kymo::test {

Words unmodified(const std::string& scenario, int number = 0);

/// One run of `kymo record OPTIONS -- PROGRAM`.
class Traced {
 public:
  Traced(const Words& options, const Words& program, const Words& variables = {});

  /// It ended well, and its capture is whole and needed no repair.
  void check_clean() const;
  /// The program gives the same status and output when it runs alone.
  void check_unchanged() const;

  [[nodiscard]] std::map<std::string, Numbers> locks() const { return recording.rows({"stats", "--locks"}); }
  /// Of all call paths that end with these names, added up. Each name has a `>` before it.
  [[nodiscard]] Numbers allocations(const std::string& end, const Words& options = {}) const;
  /// The call paths that end so, in the same form.
  [[nodiscard]] Words paths(const std::string& end) const;

  Folder folder;
  Recording recording{folder / "traced"};
  Outcome outcome;

 private:
  Words program_;
  Words variables_;
};

}  // namespace kymo::test
