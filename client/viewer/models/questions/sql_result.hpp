// A query's result as the SQL panel shows it: texts in a grid, and for each row its place in the timeline.
#pragma once

#include "client/analysis/inspectors/result_track.hpp"
#include "client/analysis/sql/database.hpp"

namespace kymo::viewer {

struct SqlResult {
  static constexpr size_t kMostRows = 100'000;
  static constexpr size_t kMostColumns = 60;

  struct Heading {
    std::string title;   // safe to print, as are the cells
    size_t letters = 0;  // of the longest text, up to a limit
    bool has_text = false;
  };
  struct ResultRow {
    std::vector<std::string> cells;
    std::optional<Nanos> time;
    std::optional<Nanos> end;
    std::optional<double> value;
    std::optional<int64_t> id;
    std::optional<std::pair<TrackIndex, FoundZone>> zone;
  };

  std::vector<Heading> columns;
  std::vector<ResultRow> rows;
  std::optional<size_t> name_column;
  bool is_cut = false;  // there were more rows
  std::string error;
  std::vector<std::string> warnings;

  /// The rows as intervals if they have ends, and else as a counter. The error says what the rows lack.
  [[nodiscard]] Result<ResultTrack> as_track(std::string name, Range capture) const;
  /// Separated by tabs, with headings.
  [[nodiscard]] std::string as_text() const;
};

/// The result of the last statement that has columns. Returns nullopt if cancelled.
std::optional<SqlResult> run_for_panel(const Run& run, bool has_all_threads, const std::string& query,
                                       const OnProgress& on_progress);

}  // namespace kymo::viewer
