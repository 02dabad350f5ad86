// Writes an analysis Table as CSV, for the --csv option.
#pragma once

#include "client/analysis/reports/table.hpp"

namespace kymo::formats {

struct CsvLayout {
  const char* titles = "name";  // the heading of the rows' titles
  const char* notes = "note";   // the heading of their notes; null leaves the notes out
  bool is_tree = false;         // adds an id, the parent's id and the depth
};

/// Numbers are plain: times in nanoseconds, and shares in percent. Headings are unique, and name their unit.
std::string csv_of(const Table& table, const CsvLayout& layout = {});

/// Callers, the function, and callees as one table, whose notes say which a row is.
Table join_caller_rows(Table callers, const Table& function, const Table& callees);
constexpr CsvLayout kCallerRowsLayout{.notes = "relation"};

}  // namespace kymo::formats
