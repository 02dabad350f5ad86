#pragma once

#include "client/analysis/comparison.hpp"
#include "client/cli/arguments.hpp"

namespace kymo {

/// An opened capture, and the part of it that the options chose.
struct Query : Run {
  Result<NameId> find_function(const std::string& name) const;
  /// Complains of all that is wrong with the capture, and of `more`, and returns both.
  std::vector<std::string> warn(const std::vector<std::string>& more = {}) const;
};

/// What to say when a query finds no zones.
const char* nothing_in(const QueryOptions& options);

/// On a terminal, once the work has taken longer than a blink. It never cancels.
OnProgress show_progress();

/// Returns 0, or the exit status after a complaint.
int open_query(const QueryOptions& options, Query& query);

}  // namespace kymo
