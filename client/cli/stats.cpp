#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"
#include "client/cli/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo {
namespace {

void print_stats(const Dictionary& dictionary, const std::vector<NameRow>& rows) {
  std::vector<TableRow> table{{"inclusive", "self", "count", "min", "mean", "max", "name"}};
  for (const NameRow& row : rows) {
    const auto length = [&](Nanos time) { return row.finished != 0 ? format_time(time) : "-"; };
    std::string name = printable(dictionary.text(row.name));
    if (row.unfinished != 0) name += "  (" + format_count(row.unfinished) + " unfinished)";
    table.push_back({format_time(row.inclusive), format_time(row.self), format_count(row.count()), length(row.min),
                     length(mean_of(row)), length(row.max), name});
  }
  print_table(">>>>>><", table);
}

}  // namespace

int run_stats(const StatsOptions& options) {
  Query query;
  if (const int status = open_query(options, query)) return status;
  Reader reader(*query.capture);
  std::vector<NameRow> rows = statistics(reader, *query.snapshot, query.scope);
  if (rows.size() > options.top) rows.resize(options.top);

  const std::vector<std::string> warnings = summarize(*query.capture, *query.snapshot).warnings;
  for (const std::string& warning : warnings) complain("warning: " + warning);
  if (options.json) {
    print_stats_json(query, rows, warnings);
  } else if (!rows.empty()) {
    print_stats(query.capture->dictionary, rows);
  } else {
    complain(options.from || options.to || options.thread ? "that part of the capture has no zones"
                                                          : "the capture has no zones");
  }
  return 0;
}

}  // namespace kymo
