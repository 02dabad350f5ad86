// Tables about locks, states, tasks, spans, flows, signals and memory. The reader must be blocking, and a cancelled
// report is nullopt. A scope lists the tracks with zones, even where a report counts other tracks of those threads.
#pragma once

#include "client/analysis/reports/table.hpp"

namespace kymo::analysis {

/// A table, with the extra data for each row that scripts and the viewer need.
struct Report {
  struct Row {
    std::vector<std::pair<const char*, std::string>> texts;  // by key, unescaped; the first is the row's name
    std::vector<std::string> stack;                          // from the outside in

    // Where a click leads: to the zone of the row's `name` with the length `longest`, or to `time`. `area` and `task`
    // express the row as a scope.
    Nanos longest = -1;
    std::optional<Nanos> time;
    std::optional<StateValue> area;
    std::optional<NameId> task;
    ProcessIndex process = kNoProcess;  // in a table of processes
  };

  /// `key` names the column for scripts.
  void add_column(const char* key, Column column);
  Row& add_row(std::string name, std::vector<double> values, const std::string& note = {});
  /// Sorts the rows in descending order, by the first of `columns` that differs.
  void sort_by(std::initializer_list<size_t> columns);

  Table table;
  std::vector<const char*> keys;
  std::vector<Row> rows;
};

enum class Topic { states, tasks, spans, flows, signals, locks };

std::optional<Report> report_on(Topic topic, Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                const OnProgress& on_progress = {});

/// Advice on how to record the topic's data if the capture has none, and otherwise null.
const char* advice_on(Topic topic, const Snapshot& snapshot);

/// Looks up the state that `text` names as "variable=value".
Result<StateValue> find_state(Reader& reader, const Snapshot& snapshot, std::string_view text);

}  // namespace kymo::analysis
