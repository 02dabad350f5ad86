// Query results as rows and columns, which the viewer and the command line both show.
#pragma once

#include "client/analysis/calls/callers.hpp"
#include "client/analysis/calls/function_details.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/zones/frame_report.hpp"

namespace kymo::analysis {

struct Column {
  /// A column of the form `note` shows each row's note, which otherwise follows the title. Its values mean nothing.
  enum class Form { time, count, share, amount, time_change, amount_change, share_change, id, note };
  /// Which of a metric's values the column shows, directly or as a share.
  enum class Part { none, attributed, exclusive, inclusive };

  std::string title;  // safe to print
  const char* meaning = "";
  Form form = Form::time;
  int spare = 0;  // if room is short, the columns with the greatest `spare` are dropped first
  std::string unit;
  NameId metric = Metric::kTime;
  Part part = Part::none;
  bool is_optional = false;  // it shows only on request
  bool counts_cycles = false;
  /// Whether it has only zeros and dashes. It is set in advance if the column has more rows than the table holds.
  std::optional<bool> is_empty;
};

struct TableRow {
  std::string title;           // safe to print, as is the note
  std::vector<double> values;  // NaN for none
  std::optional<NameId> name;
  std::string note;

  // In a tree.
  uint32_t depth = 0;
  std::optional<bool> is_open;  // unset for a row without children

  /// Set if the row is about one thread. The suffix follows the thread's name in the title or the note, and is safe to
  /// print. CSV leaves the suffix out, and has columns for the ids.
  std::optional<ThreadIds> thread;
  bool stays_last = false;    // in any order of the rows
  LabelId member = kNoLabel;  // for a group or a folded library, the label of one of its frames
};

struct Table {
  std::vector<Column> columns;
  std::vector<TableRow> rows;
};

/// Sets `Column::is_empty` where it is unset. The first column is never empty, and nor is any in a table without rows.
void mark_empty_columns(Table& table);

/// Whether the rows' notes have a column of their own.
bool has_note_column(const std::vector<Column>& columns);

bool is_cycles(const Dictionary& dictionary, NameId event);

/// Formats a value for its column. With a clock rate, cycles are shown as time.
std::string format_cell(const Column& column, double value, double gigahertz = 0);
/// The text of a row's cell, which is its note or else its formatted value.
std::string cell_text(const std::vector<Column>& columns, const TableRow& row, size_t column, double gigahertz = 0);

/// A column, and a row's value, for each of kTablePercentiles. `percentiles` may be empty.
void add_percentile_columns(Column::Form form, Table& table);
void add_percentile_cells(std::span<const double> percentiles, std::vector<double>& values);

/// `has_options` adds the optional columns.
Table table_of(const FlatTable& flat, const Snapshot& snapshot, const Dictionary& dictionary, bool has_options = false);
/// A table of the given rows of `callers`: its callers, the function, or its callees. All have the same columns.
Table table_of(const Callers& callers, std::span<const CallerRow> caller_rows, const Dictionary& dictionary);
/// With `judges`, the notes say which changes are clear.
Table table_of(const std::vector<Difference>& differences, const char* old_title, const char* new_title, bool judges);
/// The comparison's rows, followed by the total if `has_total`.
Table table_of(const Comparison& comparison, const char* old_title, const char* new_title, bool has_total);
Table table_of(const std::vector<Call>& calls, const Snapshot& snapshot);
/// The slowest calls, with their frames, threads and attributes.
Table table_of(const FunctionDetails& details, const Snapshot& snapshot);
Table table_of(const std::vector<Frame>& frames, const Snapshot& snapshot);

std::vector<Column> tree_columns(const CallTree& tree, const Dictionary& dictionary);
TableRow tree_row(const CallTree& tree, uint32_t node, const Snapshot& snapshot, const Dictionary& dictionary);

/// Sets `row.thread`, and returns the thread's title for the row to show.
std::string set_row_thread(TableRow& row, const Snapshot& snapshot, const Track& track);

/// "Median" for 500, and "99.9 %" for 999.
std::string percentile_title(uint64_t thousandths);
std::vector<Fact> facts_of(const FunctionDetails& details);
std::vector<Fact> facts_of(const FrameReport& report);

}  // namespace kymo::analysis
