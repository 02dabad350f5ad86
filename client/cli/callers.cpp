#include "client/cli/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo {
namespace {

int answer(const CallersOptions& options, Query& query) {
  Result<NameId> function = query.find_function(options.name);
  if (!function.ok()) return query.fail(function.error());
  Reader reader(*query.capture);
  const Callers callers = *callers_of(reader, *query.snapshot, query.scope, *function, show_progress());
  if (query.needs_rebuilding()) return kAskAgain;
  const std::vector<std::string> warnings = query.warn();
  if (options.json) {
    print_callers_json(query, callers, warnings);
    return 0;
  }
  if (callers.function.count == 0) {
    complain("that part of the capture has nothing named '" + options.name + "'");
    return 0;
  }
  Table table;
  for (const auto& [parties, mark] : {std::pair<std::span<const Party>, const char*>{callers.callers, "caller  "},
                                      {{&callers.function, 1}, "itself  "},
                                      {callers.callees, "callee  "}}) {
    Table part = table_of(callers, parties, reader.dictionary());
    table.columns = part.columns;
    for (TableRow& row : part.rows) table.rows.push_back({mark + row.title, std::move(row.values)});
  }
  print_table(table, "        name");
  return 0;
}

}  // namespace

int run_callers(const CallersOptions& options) {
  return with_query(options, [&](Query& query) { return answer(options, query); });
}

}  // namespace kymo
