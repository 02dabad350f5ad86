// The state of the SQL panel: the editor's text, the result, earlier queries and the tracks made from results.
#pragma once

#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/questions/sql_result.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// Only `run` starts a query. That query is then kept up to date with the scope, and with a live capture.
class SqlModel {
 public:
  void run();
  void update(QueryTracker& tracker, const Scope& scope, bool has_all_threads);

  [[nodiscard]] const SqlResult& result() const { return result_; }
  /// "12 rows", or what went wrong. Safe to print.
  [[nodiscard]] const std::string& status() const { return status_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  /// The latest first.
  [[nodiscard]] const std::vector<std::string>& history() const { return history_; }

  /// Selects the row's zone, or else moves the caret to its time.
  void go_to(size_t row, Timeline& timeline);
  [[nodiscard]] std::optional<size_t> chosen_row() const { return chosen_row_; }
  /// Adds the result as a track, at the top so that it shows at once.
  void add_track(Timeline& timeline);
  void remove_tracks() { tracks_.clear(); }
  [[nodiscard]] const ResultTracks& tracks() const { return tracks_; }

  std::string text;
  bool shows_schema = false;

 private:
  SqlResult result_;
  std::string status_;
  bool has_failed_ = false;
  std::vector<std::string> history_;
  uint64_t runs_ = 0;
  std::optional<size_t> chosen_row_;
  ResultTracks tracks_;
  AsyncQuery<SqlResult> query_;
};

}  // namespace kymo::viewer
