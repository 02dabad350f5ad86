#pragma once

#include "client/analysis/comparison.hpp"
#include "client/cli/arguments.hpp"

namespace kymo {

/// An opened capture, and the part of it that the options chose.
struct Query : Run {
  Result<NameId> find_function(const std::string& name) const;
  /// Complains of all that is wrong with the capture, and of `more`, and returns both.
  std::vector<std::string> warn(const std::vector<std::string>& more = {}) const;
  /// What to say when it finds nothing.
  [[nodiscard]] std::string nothing_in(const QueryOptions& options) const;
};

/// On a terminal, once the work has taken longer than a blink. It never cancels.
OnProgress show_progress();

/// Returns 0, or the exit status after a complaint. With `has_every_thread`, the scope also has those without zones.
int open_query(const QueryOptions& options, Query& query, bool has_every_thread = false);

}  // namespace kymo
