#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/cli/arguments.hpp"

namespace kymo::cli {

/// In place of an exit status: the answer met damage, and has printed nothing.
constexpr int kAskAgain = -1;

/// An opened capture, and the part of it that the options chose.
struct Query : Run {
  bool is_rebuilt = false;
  std::vector<std::string> cautions;  // of its inspectors

  /// To be asked once all has been read, and before anything is printed. The answer must then return kAskAgain.
  [[nodiscard]] bool needs_rebuilding() const { return capture->has_unreadable_parts && !is_rebuilt; }
  /// Complains and returns the exit status, unless damage may be the cause.
  [[nodiscard]] int fail(const Error& error) const;
  Result<NameId> find_function(const std::string& name) const;
  /// Complains of all that is wrong with the capture, and of `more`, and returns both.
  std::vector<std::string> warn(const std::vector<std::string>& more = {}) const;
  /// What to say when it finds nothing.
  [[nodiscard]] std::string nothing_in(const QueryOptions& options) const;
};

/// The first few, in quotes and safe to print.
std::string list_names(const std::vector<std::string>& names);

/// On a terminal, once the work has taken longer than a blink. It never cancels.
OnProgress show_progress(const char* doing = "reading");

/// What a query's scope is made of.
enum class ScopeTracks {
  usual,    // zones, or samples if those are asked for or are all there is
  zones,    // threads and tasks, also if they have no zones
  states,   // the same, and the capture's inspectors are run
  threads,  // one track for each of the system's threads
};

/// Opens the capture and calls `answer`; once more, on a rebuilt index, if that met damage. Returns the exit status.
int with_query(const QueryOptions& options, const std::function<int(Query&)>& answer,
               ScopeTracks subject = ScopeTracks::usual);

}  // namespace kymo::cli
