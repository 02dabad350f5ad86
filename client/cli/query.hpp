// What the commands that query a capture share: opening it, choosing the scope, and retrying on a rebuilt index.
#pragma once

#include <set>

#include "client/analysis/calls/comparison.hpp"
#include "client/cli/arguments.hpp"

namespace kymo::cli {

/// Returned in place of an exit status: the command found damage, printed nothing, and must run again.
constexpr int kRetryAfterRebuild = -1;

/// An opened capture, and the part of it that the options chose.
struct Query : Run {
  bool is_rebuilt = false;
  std::vector<std::string> cautions;  // warnings from the inspectors
  /// If set, the warnings that the answers for other machines have printed, which are not printed again.
  std::set<std::string>* printed_warnings = nullptr;

  /// Check this after all reading and before any printing. If it is true, the command must return kRetryAfterRebuild.
  [[nodiscard]] bool needs_rebuilding() const { return capture->has_unreadable_parts && !is_rebuilt; }
  /// Prints the error and returns the exit status; or returns kRetryAfterRebuild if damage may be the cause.
  [[nodiscard]] int fail(const Error& error) const;
  Result<NameId> find_function(const std::string& name) const;
  /// Prints the capture's warnings and `more`, and returns all of them.
  std::vector<std::string> warn(const std::vector<std::string>& more = {}) const;
  /// Folds idle threads into one row, unless the options ask for them or choose threads.
  void fold_idle(const QueryOptions& options);
  /// The message for an empty result.
  [[nodiscard]] std::string nothing_in(const QueryOptions& options) const;
};

/// Tells how to see the threads behind the row of idle threads.
void explain_idle_row();

/// Lists the first few names, in quotes and safe to print.
std::string list_names(const std::vector<std::string>& names);

/// A callback that shows progress on a terminal, once the work has taken 200 ms. It never cancels.
OnProgress show_progress(const char* doing = "reading");

/// What a query's scope is made of.
enum class ScopeTracks {
  usual,    // zones, or samples if those are asked for or are all there is
  zones,    // threads and tasks, also if they have no zones
  states,   // like `zones`, and the capture's inspectors are run
  threads,  // one track for each of the system's threads
};

/// Opens the capture and calls `run_query`. If that finds damage, rebuilds the index and calls it once more. With
/// --per-machine it is called for each machine, and what it prints is joined. Returns the exit status.
int with_query(const QueryOptions& options, const std::function<int(Query&)>& run_query,
               ScopeTracks subject = ScopeTracks::usual);

}  // namespace kymo::cli
