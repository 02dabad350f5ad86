// `kymo stats` for locks, states, tasks, spans, flows, signals, memory, processes and findings.
#include <cmath>
#include <numeric>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/findings/findings.hpp"
#include "client/analysis/reports/processes.hpp"
#include "client/analysis/units.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

static_assert(static_cast<Topic>(StatsData::states) == Topic::states &&
              static_cast<Topic>(StatsData::locks) == Topic::locks);

void sort_by_name(Report& report) {
  std::vector<size_t> order(report.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t left, size_t right) {
    return report.rows[left].texts[0].second < report.rows[right].texts[0].second;
  });
  const Report old = report;
  for (size_t index = 0; index < order.size(); ++index) {
    report.rows[index] = old.rows[order[index]];
    report.table.rows[index] = old.table.rows[order[index]];
  }
}

void arrange(Report& report, const StatsOptions& options, size_t usual_top = SIZE_MAX) {
  const std::vector<Column>& columns = report.table.columns;
  const auto count = std::find_if(columns.begin(), columns.end(),
                                  [](const Column& column) { return column.form == Column::Form::count; });
  if (options.order == static_cast<size_t>(CallTree::Order::name)) {
    sort_by_name(report);
  } else if (options.order == static_cast<size_t>(CallTree::Order::count)) {
    const auto named = std::find(report.keys.begin(), report.keys.end(), std::string_view("count"));
    report.sort_by(
        {static_cast<size_t>(named != report.keys.end() ? named - report.keys.begin() : count - columns.begin())});
  } else if (options.order != StatsOptions::kUsualOrder) {
    report.sort_by({0});
  }
  const size_t kept = std::min(report.rows.size(), options.top.value_or(usual_top));
  report.rows.resize(kept);
  report.table.rows.resize(kept);
}

void explain_why_empty(const StatsOptions& options, const char* advice) {
  const std::string what = options.data == StatsData::memory ? "allocations" : flag_of(options.data) + 2;
  print_error(advice != nullptr ? advice : "that part of the capture has no " + what);
}

int show_memory(const StatsOptions& options, Query& query) {
  constexpr size_t kUsualPaths = 20;
  const Snapshot& snapshot = *query.snapshot;
  const Nanos length = snapshot.end - snapshot.begin;
  if (options.at > length) return query.fail({"--at is after the capture's end, at " + format_time(length)});
  const Moment moment{options.at_peak, options.at ? std::optional(snapshot.begin + *options.at) : std::nullopt};
  Reader reader(*query.capture);
  if (options.under) {
    // In a capture without zones, --under names a function of the traced stacks.
    Result<NameId> function = find_function(reader, snapshot, *options.under, usual_event(snapshot));
    if (!function.ok()) return query.fail(function.error());
    query.scope.function = *function;
  }
  MemoryReport report = *memory_report(reader, snapshot, query.scope, moment, show_progress());
  const size_t paths = report.paths.rows.size();
  arrange(report.paths, options, options.json || options.csv ? SIZE_MAX : kUsualPaths);
  if (options.top && !options.json) arrange(report.pools, options);
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const Warnings warnings = query.warn();
  if (options.json) print_memory_json(report, warnings);
  if (report.pools.rows.empty()) explain_why_empty(options, advice_on_memory(snapshot));
  if (options.csv) return print_csv(report.paths.table, {"call_path"});
  if (options.json || report.pools.rows.empty()) return 0;

  print_table(report.pools.table, "pool");
  const bool is_cut_short = window_of(snapshot).to <= snapshot.end;
  const std::string when = options.at_peak ? "at each pool's peak"
                           : options.at    ? "at " + format_time(*options.at)
                           : options.to    ? "at " + format_time(*options.to)
                           : is_cut_short  ? "at the end of the cut"
                                           : "at the end, and so never freed";
  const bool has_live_blocks =
      std::ranges::any_of(report.pools.table.rows, [](const TableRow& row) { return row.values[1] != 0; });
  const std::string heading =
      has_live_blocks ? "live " + when + ", by where it was allocated"
                      : "nothing is live " + when.substr(0, when.find(',')) + "; this is where memory was allocated";
  std::printf("\n%s%s\n", heading.c_str(),
              query.scope.area             ? "; --while narrows what was allocated, but not what is live"
              : !query.scope.where.empty() ? "; --where narrows what was allocated, but not what is live"
                                           : "");
  print_table(report.paths.table, "call path");
  if (!options.top && paths > kUsualPaths) std::printf("and more, which --top N shows\n");
  return 0;
}

int show_topic(const StatsOptions& options, Query& query) {
  const auto topic = static_cast<Topic>(options.data);
  Reader reader(*query.capture);
  Report report = *report_on(topic, reader, *query.snapshot, query.scope, show_progress());
  arrange(report, options);
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const Warnings warnings = query.warn();
  if (options.json) print_report_json(report, topic == Topic::spans, warnings);
  if (report.rows.empty()) explain_why_empty(options, advice_on(topic, *query.snapshot));
  if (options.csv) return print_csv(report.table);
  if (!options.json && !report.rows.empty()) print_table(report.table);
  return 0;
}

int show_processes(const StatsOptions& options, Query& query) {
  Reader reader(*query.capture);
  Report report =
      process_report(*query.snapshot, *time_accounts(reader, *query.snapshot, query.scope, show_progress()));
  arrange(report, options);
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const Warnings warnings = query.warn();
  if (options.json) print_processes_json(query, report, warnings);
  if (report.rows.empty()) explain_why_empty(options, nullptr);
  if (options.csv) return print_csv(report.table, {.notes = "command"});
  if (!options.json && !report.rows.empty()) print_table(report.table, "process");
  return 0;
}

Table findings_table(const Findings& findings, const Snapshot& snapshot) {
  Table table{{{"Start", "Of its first place"}, {"Duration", "Of its first place"}}};
  for (const Finding& finding : findings.list) {
    TableRow& row = table.rows.emplace_back(TableRow{finding.title, {NAN, NAN}});
    row.note = names_of_kind(finding.kind).key;
    if (finding.places.empty()) continue;
    const Range range = finding.places[0].range;
    row.values = {to_double(range.from - snapshot.begin), to_double(range.to - range.from)};
  }
  return table;
}

int show_findings(const StatsOptions& options, Query& query) {
  Reader reader(*query.capture);
  Findings findings =
      *findings_of(reader, *query.snapshot, query.scope, !options.thread && !options.task, show_progress());
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const Warnings warnings = query.warn();
  if (options.top < findings.list.size() && options.top > 0U) {
    findings.notes.push_back("--top leaves out " + count_of(findings.list.size() - *options.top, "finding") + ".");
    findings.list.resize(*options.top);
  }
  if (options.csv) return print_csv(findings_table(findings, *query.snapshot), {"title", "kind"});
  if (options.json) {
    print_findings_json(query, findings, warnings);
  } else {
    std::fputs(findings_text(findings).c_str(), stdout);
  }
  return 0;
}

}  // namespace

int run_report(const StatsOptions& options) {
  if (options.data == StatsData::findings)
    return with_query(
        options, [&](Query& query) { return show_findings(options, query); }, ScopeTracks::threads);
  if (options.data == StatsData::processes)
    return with_query(
        options, [&](Query& query) { return show_processes(options, query); }, ScopeTracks::threads);
  const auto print_result = [&](Query& query) {
    return options.data == StatsData::memory ? show_memory(options, query) : show_topic(options, query);
  };
  QueryOptions common = static_cast<const QueryOptions&>(options);
  if (options.data == StatsData::memory) common.under.reset();
  return with_query(common, print_result, options.data == StatsData::states ? ScopeTracks::states : ScopeTracks::zones);
}

}  // namespace kymo::cli
