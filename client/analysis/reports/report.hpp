// Tables about locks, states, tasks, spans, flows, signals and memory. The reader must wait, and each is none if it was
// cancelled. A scope's threads are those with zones, also where it is others' tracks that are counted.
#pragma once

#include "client/analysis/reports/table.hpp"

namespace kymo::analysis {

/// A table with what scripts and the window need to know beside it.
struct Report {
  struct Row {
    std::vector<std::pair<const char*, std::string>> texts;  // by key, and not safe to print; the first is its name
    std::vector<std::string> stack;                          // from the outside in

    // What a click leads to: the longest zone of the row's `name`, or a time; and as a scope.
    Nanos longest = -1;
    std::optional<Nanos> time;
    std::optional<StateValue> area;
    std::optional<NameId> task;
  };

  /// The `key` is for scripts.
  void add_column(const char* key, Column column);
  Row& add_row(std::string name, std::vector<double> values, const std::string& note = {});
  /// The greatest first, by the first of those columns that differs.
  void sort_by(std::initializer_list<size_t> columns);

  Table table;
  std::vector<const char*> keys;
  std::vector<Row> rows;
};

enum class Topic { states, tasks, spans, flows, signals, locks };

std::optional<Report> report_on(Topic topic, Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                const OnProgress& on_progress = {});

/// How to get such data, for a capture that has none; or else null.
const char* advice_on(Topic topic, const Snapshot& snapshot);

/// Reads "variable=value".
Result<StateValue> find_state(Reader& reader, const Snapshot& snapshot, std::string_view text);

}  // namespace kymo::analysis
