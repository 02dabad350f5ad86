// `kymo callers`: prints the callers and callees of one function.

#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

Table columns_of(Table table, NameId metric) {
  for (size_t column = table.columns.size(); column-- != 0;) {
    if (table.columns[column].metric != metric) remove_column(table, column);
  }
  return table;
}

int print_callers(const CallersOptions& options, Query& query) {
  Result<NameId> function = query.find_function(options.name);
  if (!function.ok()) return query.fail(function.error());
  Reader reader(*query.capture);
  const Callers callers = *callers_of(reader, *query.snapshot, query.scope, *function, show_progress());
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const std::vector<std::string> warnings = query.warn();
  if (options.json) {
    print_callers_json(query, callers, warnings);
    return 0;
  }
  if (options.csv) {
    const auto part = [&](std::span<const CallerRow> caller_rows) {
      return table_of(callers, caller_rows, reader.dictionary());
    };
    return print_csv(join_caller_rows(part(callers.callers), part({&callers.function, 1}), part(callers.callees)),
                     kCallerRowsLayout);
  }
  const auto has_value = [](const MetricValues& values) { return values.inclusive != 0; };
  if (callers.function.count == 0 &&
      std::none_of(callers.function.own.begin(), callers.function.own.end(), has_value)) {
    print_error("that part of the capture has nothing named '" + options.name + "'");
    return 0;
  }
  const auto related = [&](std::span<const CallerRow> caller_rows, const std::string& relation) {
    Table rows = table_of(callers, caller_rows, reader.dictionary());
    for (TableRow& row : rows.rows) {
      if (!row.note.empty()) row.title += "  (" + row.note + ")";
      row.note = relation;
    }
    return rows;
  };
  Table table = related(callers.callers, "caller");
  for (const Table& more : {related({&callers.function, 1}, "itself"), related(callers.callees, "callee")})
    table.rows.insert(table.rows.end(), more.rows.begin(), more.rows.end());
  // Each metric has six columns, so it gets a table of its own.
  for (size_t index = 0; index < callers.metrics.size(); ++index) {
    Table shown = columns_of(table, callers.metrics[index].name);
    if (index != 0 && (shown.columns.empty() || callers.function.own[index].inclusive == 0)) continue;
    shown.columns.insert(shown.columns.begin(), Column{.title = "Relation", .form = Column::Form::note});
    for (TableRow& row : shown.rows) row.values.insert(row.values.begin(), 0);
    if (index != 0) std::puts("");
    print_table(std::move(shown));
  }
  return 0;
}

}  // namespace

int run_callers(const CallersOptions& options) {
  return with_query(options, [&](Query& query) { return print_callers(options, query); });
}

}  // namespace kymo::cli
