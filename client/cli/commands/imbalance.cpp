// `kymo imbalance`: how unevenly ranks, processes or a pool's threads share their work.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/stats.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json/imbalance.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

/// The table of zones, or with a `function`, that of its peers. Empty if the group has no such row.
Table imbalance_table(const ImbalanceReport& report, std::optional<NameId> function, size_t most_rows) {
  const std::vector<ImbalanceRow>& rows = report.imbalance.rows;
  if (function) {
    const auto row = std::ranges::find(rows, *function, &ImbalanceRow::name);
    Table table = row != rows.end() ? report.peer_table(*row) : Table();
    shorten(table.rows, most_rows);
    return table;
  }
  Table table = report.zone_table();
  // The waits come last, and the longest of them are worth a place.
  const auto waits = static_cast<size_t>(std::count_if(rows.begin() + (rows.empty() ? 0 : 1), rows.end(),
                                                       [](const ImbalanceRow& row) { return row.is_wait; }));
  const size_t work = rows.size() - waits;
  const size_t shown_work = std::min(work, most_rows - std::min(waits, most_rows / 4));
  table.rows.erase(table.rows.begin() + static_cast<ptrdiff_t>(shown_work),
                   table.rows.begin() + static_cast<ptrdiff_t>(work));
  shorten(table.rows, most_rows);
  return table;
}

int print_imbalance_csv(const std::vector<ImbalanceReport>& reports, std::optional<NameId> function, size_t most_rows) {
  // CSV has one table, so it has only the first group.
  if (reports.size() > 1) print_error("note: these are the " + reports[0].title() + "; --json has all groups");
  Table table = imbalance_table(reports[0], function, most_rows);
  if (function) return print_csv(table, {"peer", "unknown"});
  remove_column(table, table.columns.size() - 1);
  return print_csv(table, {"name", "slowest"});
}

int print_imbalance(const ImbalanceOptions& options, const Pattern& waits, Query& query) {
  constexpr size_t kMostGroups = 4;
  std::optional<NameId> function;
  if (options.function) {
    const Result<NameId> name = query.find_function(*options.function);
    if (!name.ok()) return query.fail(name.error());
    function = *name;
  }
  Reader reader(*query.capture);
  const ImbalanceRequest request{waits, options.peers != ImbalanceOptions::kThreads,
                                 options.peers != ImbalanceOptions::kProcesses};
  const Imbalance imbalance = *find_imbalance(reader, *query.snapshot, query.scope, request, show_progress());
  if (query.needs_rebuilding()) return kRetryAfterRebuild;

  std::vector<ImbalanceReport> reports;
  Warnings cautions;
  for (const GroupImbalance& group : imbalance.groups) {
    if (function && std::ranges::count(group.rows, *function, &ImbalanceRow::name) == 0) continue;
    reports.push_back({*query.snapshot, query.capture->dictionary, imbalance.metric, group});
    if (!group.unknown.empty()) cautions.push_back(reports.back().caution());
  }
  const Warnings warnings = query.warn(cautions);
  if (reports.empty()) print_error(query.scope.tracks.empty() ? query.nothing_in(options) : kNoPeers);
  const size_t most_rows = options.top.value_or(options.json || options.csv || function ? SIZE_MAX : 2 * kUsualTop);
  if (options.json) {
    print_imbalance_json(query, reports, function, most_rows, warnings);
    return 0;
  }
  if (options.csv && !reports.empty()) return print_imbalance_csv(reports, function, most_rows);
  for (const ImbalanceReport& report : std::span(reports).first(std::min(reports.size(), kMostGroups))) {
    const std::string note = report.note_on_range(query.scope.range);
    fmt::print("{}{}{}{}\n{}\n", &report != reports.data() ? "\n" : "", report.title(), note.empty() ? "" : ", ", note,
               report.headline());
    if (report.imbalance.rows.empty()) continue;
    std::puts("");
    print_table(imbalance_table(report, function, most_rows), function ? "peer" : "name");
  }
  std::fflush(stdout);
  if (reports.size() > kMostGroups) {
    print_error(fmt::format("note: {} with less loss; choose with --process, --thread or --peers",
                            count_of(reports.size() - kMostGroups, "more group")));
  }
  return 0;
}

}  // namespace

int run_imbalance(const ImbalanceOptions& options) {
  const Result<Pattern> waits = Pattern::expression(options.waits.value_or(""));
  if (!waits.ok()) {
    print_error("--wait is not a regular expression: " + waits.error().message);
    return kWrongUsage;
  }
  return with_query(options, [&](Query& query) { return print_imbalance(options, *waits, query); });
}

}  // namespace kymo::cli
