// `kymo info`: prints a capture's totals and warnings, and its machines, and its busiest processes and threads.

#include <cmath>
#include <numeric>

#include "client/analysis/gpu/gpu_tracks.hpp"
#include "client/analysis/reports/machines.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/json.hpp"
#include "client/cli/query.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

constexpr size_t kListedPrograms = 5;
constexpr size_t kListedProcesses = 10;
constexpr size_t kListedThreads = 40;

double id_value(uint32_t id) {
  return id < kFirstMadeUpId ? to_double(id) : NAN;
}

void print_rest(size_t listed, size_t all) {
  if (all > listed) std::printf("and %s more, which --top N shows\n", format_count(all - listed).c_str());
}

Table thread_columns(bool has_scheduling, bool has_split) {
  using enum Column::Form;
  Table table{{{"Tid", "", id}, {"Pid", "", id, 2}, {"Zones", "", count}}};
  if (!has_scheduling) return table;
  table.columns.push_back({"Running"});
  if (has_split) table.columns.insert(table.columns.end(), {{"User", "", time, 3}, {"Kernel", "", time, 3}});
  table.columns.insert(table.columns.end(), {{"Runnable", "", time, 1},
                                             {"Blocked", "", time, 1},
                                             {"Unknown", "", time},
                                             {"Switches", "", count, 4},
                                             {"Migrations", "", count, 5},
                                             {"Cores", "", note, 5}});
  return table;
}

/// Fills the columns from "running" to "cores".
void add_scheduling(TableRow& row, const Scheduling& times, bool has_split) {
  const auto first = std::ssize(row.values);
  for (const double value : time_values(times)) row.values.push_back(value);
  if (!has_split) row.values.erase(row.values.begin() + first + 1, row.values.begin() + first + 3);
  row.values.insert(row.values.end(), {times.precision == Precision::exact ? to_double(times.switches) : NAN,
                                       times.precision ? to_double(times.migrations) : NAN, NAN});
  row.note = times.precision ? list_cores(times.cores) : "-";
}

void print_threads(const Query& query, const Summary& summary, const TimeAccounts& accounts, size_t most) {
  const Snapshot& snapshot = *query.snapshot;
  const bool has_scheduling = precision_of(snapshot).has_value();
  const bool has_split = accounts.all.times.sampled.on_core() != 0;
  Table table = thread_columns(has_scheduling, has_split);
  std::vector<size_t> order(query.scope.tracks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
    return std::pair(accounts.threads[index].running, summary.thread_zones[index]);
  });
  order.resize(std::min(order.size(), most));
  for (const size_t index : order) {
    const Track& track = *snapshot.tracks[query.scope.tracks[index]];
    table.rows.push_back(
        {printable(with_process_detail(name_of(track), snapshot, track.process) +
                   on_machine(snapshot, machine_of(snapshot, track))),
         {id_value(track.system_id), id_value(pid_of(snapshot, track)), to_double(summary.thread_zones[index])}});
    if (has_scheduling) add_scheduling(table.rows.back(), accounts.threads[index], has_split);
  }
  std::puts("");
  print_table(std::move(table), "thread");
  print_rest(most, query.scope.tracks.size());
}

void print_processes(const Snapshot& snapshot, const TimeAccounts& accounts, size_t most) {
  Report report = process_report(snapshot, accounts);
  if (report.rows.size() < 2) return;
  report.table.rows.resize(std::min(report.rows.size(), most));
  // The table of threads has the other times.
  constexpr std::array<std::string_view, 5> kKept{"running_ns", "share", "threads", "pid", "parent_pid"};
  for (size_t column = report.keys.size(); column-- != 0;) {
    if (std::ranges::find(kKept, report.keys[column]) == kKept.end()) remove_column(report.table, column);
  }
  std::puts("");
  print_table(report.table, "process");
  print_rest(most, report.rows.size());
}

/// The lines on the program's busiest processes, and on how many it has.
std::vector<TextRow> program_facts(const Query& query, const TimeAccounts& accounts, size_t most) {
  const Snapshot& snapshot = *query.snapshot;
  IndexedVector<ProcessIndex, Nanos> cpu_times(snapshot.processes.size());
  for (const ProcessTimes& each : accounts.processes) cpu_times[each.process] = each.times.running;
  std::vector<ProgramPart> parts = parts_of(snapshot);
  std::erase_if(parts, [&](const ProgramPart& part) { return !query.scope.has_process(part.process); });
  std::ranges::stable_sort(parts, std::greater(), [&](const ProgramPart& part) { return cpu_times[part.process]; });
  std::vector<TextRow> facts;
  for (const ProgramPart& part : std::span(parts).first(std::min(parts.size(), most)))
    facts.push_back({"program", describe(snapshot, part)});
  if (parts.size() > most) facts.push_back({"", "and " + format_count(parts.size() - most) + " more"});
  if (parts.size() == 1 && !snapshot.processes[parts[0].process].command.empty())
    facts.push_back({"command", printable(command_line_of(snapshot.processes[parts[0].process]))});
  return facts;
}

void print_info(const InfoOptions& options, const Query& query, const Summary& summary, const TimeAccounts& accounts) {
  std::vector<TextRow> facts = program_facts(query, accounts, options.top.value_or(kListedPrograms));
  for (Fact& fact : facts_of(accounts)) facts.push_back({std::move(fact.name), std::move(fact.value)});
  for (Fact& fact : facts_of(summary)) facts.push_back({std::move(fact.name), std::move(fact.value)});
  std::vector<std::string> events;
  for (const NameId event : sampled_events(*query.snapshot)) events.push_back(query.capture->dictionary.text(event));
  if (!events.empty()) facts.push_back({"sampled events", list_names(events)});
  for (const auto& [key, kind] : kNamedKinds) {
    if (const std::vector<std::string> names = names_in(*query.snapshot, kind); !names.empty())
      facts.push_back({key, list_names(names)});
  }
  std::vector<GpuTrackSummary> gpu_tracks =
      summarize_gpu_tracks(*query.snapshot, query.capture->dictionary, query.scope);
  gpu_tracks.resize(std::min(gpu_tracks.size(), options.top.value_or(kListedProcesses)));
  for (const GpuTrackSummary& track : gpu_tracks) {
    facts.push_back({printable(track.kind) + " track",
                     printable(track.name) + ": " + count_of(track.zones, "zone") +
                         (track.clock_error ? ", aligned to within " + format_time(*track.clock_error) : "")});
  }
  std::vector<std::string> bookmarks;
  for (const Bookmark& bookmark : query.snapshot->annotations.bookmarks) bookmarks.push_back(bookmark.title);
  if (!bookmarks.empty()) facts.push_back({"bookmarks", list_names(bookmarks)});
  for (const std::string& warning : summary.warnings) facts.push_back({"warning", warning});
  for (const std::string& note : summary.notes) facts.push_back({"note", note});
  print_table("<<", facts);
  if (query.snapshot->machines.size() > 1) {
    std::puts("");
    print_table(machines_table(*query.snapshot, query.scope), "machine");
  }
  if (accounts.all.times.has_times())
    print_processes(*query.snapshot, accounts, options.top.value_or(kListedProcesses));
  if (!query.scope.tracks.empty()) print_threads(query, summary, accounts, options.top.value_or(kListedThreads));
}

int print_capture_info(const InfoOptions& options, Query& query) {
  Summary summary = summarize(*query.capture, *query.snapshot, query.scope);
  summary.warnings.insert(summary.warnings.end(), query.cautions.begin(), query.cautions.end());
  Reader reader(*query.capture);
  const TimeAccounts accounts = *time_accounts(reader, *query.snapshot, query.scope, show_progress());
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  if (options.json) {
    print_info_json(query, summary, accounts);
  } else {
    print_info(options, query, summary, accounts);
  }
  return 0;
}

}  // namespace

int run_info(const InfoOptions& options) {
  return with_query(
      options, [&](Query& query) { return print_capture_info(options, query); }, ScopeTracks::threads);
}

}  // namespace kymo::cli
