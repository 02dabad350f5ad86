// Runs SQL on one snapshot of a capture. A query can only read the tables of schema.hpp: it cannot write, attach a
// database, load an extension or name a file. SQLite sorts in temporary files of its own, so its memory is bounded.
#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/analysis/sql/schema.hpp"

struct sqlite3;

namespace kymo::analysis {

/// Takes a query's result while it is being found.
struct SqlSink {
  std::function<void(const std::vector<std::string>&)> on_columns;
  /// The cells last only for the call. Returning false ends the query, with no error.
  std::function<bool(std::span<const Cell>)> on_row;
};

/// For one thread at a time.
class Database {
 public:
  /// See SqlSource for `has_all_threads`.
  static Result<std::unique_ptr<Database>> open(Run run, bool has_all_threads = true);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// Runs the statements in `text` one after another. An error names its line and column, and the nearest names.
  Status run(std::string_view text, const SqlSink& sink, const OnProgress& on_progress = {});

  /// What a reader of the results so far must know of their limits.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// The track and the zone that an `id` stands for.
  std::optional<std::pair<TrackIndex, FoundZone>> zone_with_id(int64_t id);

 private:
  Database(Run run, bool has_all_threads);

  /// `start` is where the failed statement begins in `text`.
  [[nodiscard]] Error error_in(std::string_view text, size_t start, int status) const;

  Run run_;
  SqlSource source_;
  sqlite3* connection_ = nullptr;
  std::vector<std::string> function_names_;
};

/// Whether the text ends with a whole statement and its semicolon.
bool is_complete_sql(const std::string& text);

/// A cell as text; NULL is empty. It is not yet safe to print.
std::string spelling_of(const Cell& cell);

}  // namespace kymo::analysis
