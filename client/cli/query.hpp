#pragma once

#include "client/analysis/comparison.hpp"
#include "client/cli/arguments.hpp"

namespace kymo {

/// In place of an exit status: the answer met damage, and has printed nothing.
constexpr int kAskAgain = -1;

/// An opened capture, and the part of it that the options chose.
struct Query : Run {
  bool is_rebuilt = false;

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

/// On a terminal, once the work has taken longer than a blink. It never cancels.
OnProgress show_progress();

/// Opens the capture and calls `answer`; once more, on a rebuilt index, if that met damage. Returns the exit status.
/// With `has_every_thread`, the scope also has those without zones.
int with_query(const QueryOptions& options, const std::function<int(Query&)>& answer, bool has_every_thread = false);

}  // namespace kymo
