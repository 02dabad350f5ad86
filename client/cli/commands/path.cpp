// `kymo path`: prints the critical path of a zone, a sampled function or a wait, which is the work that it waited for.

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/path_report.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

/// The tracks that a name is looked up in, in this order.
enum class NameSource { zones, samples, schedules, gpu };

/// The longest zone named `name`. An unfinished zone counts too, since it may be the one that hangs.
std::optional<Call> longest_call(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name) {
  std::optional<Call> longest;
  visit_calls(reader, snapshot, scope, name, show_progress(), [&](TrackIndex track_index, const FoundZone& zone, bool) {
    if (!longest || zone.end - zone.begin > longest->zone.end - longest->zone.begin) longest = {track_index, zone};
  });
  return longest;
}

/// None if no track has the name.
std::optional<NameSource> source_of_name(const Query& query, const std::string& text) {
  const Snapshot& snapshot = *query.snapshot;
  Reader reader(*query.capture);
  const std::optional<NameId> name = reader.dictionary().find_name(text);
  if (!name) return std::nullopt;
  const auto is_in = [&](NameId event) { return find_function(reader, snapshot, text, event).ok(); };
  if (is_in(0)) return NameSource::zones;
  if (find_function(reader, snapshot, text, 0, {}, true).ok()) return NameSource::gpu;
  if (const std::vector<NameId> events = sampled_events(snapshot); !events.empty() && is_in(events[0]))
    return NameSource::samples;
  if (reader.dictionary().name(*name).state != RunState::none) return NameSource::schedules;
  return std::nullopt;
}

/// Leaves only the tracks of `source` in the query's scope, and looks the name up.
Result<NameId> narrow_to_source(NameSource source, const std::string& name, Query& query) {
  const Snapshot& snapshot = *query.snapshot;
  std::vector<TrackIndex>& tracks = query.scope.tracks;
  if (source != NameSource::schedules) {
    std::erase_if(tracks, [&](TrackIndex each) { return snapshot.tracks[each]->kind == TrackKind::traces; });
    return query.find_function(name);
  }
  for (TrackIndex& each : tracks) each = snapshot.tracks[each]->schedule;
  std::erase(tracks, kNoTrack);
  return query.capture->dictionary.add_name(name);
}

double sum_of_column(const Table& table, size_t column) {
  double sum = 0;
  for (const TableRow& row : table.rows) sum += std::isnan(row.values[column]) ? 0 : row.values[column];
  return sum;
}

/// "In all: 3.00 ms running, 1.00 ms blocked". Empty if no step's scheduling is known.
std::string totals_of_path(const Table& table) {
  constexpr std::pair<size_t, const char*> kParts[] = {{PathColumn::running, "running"},
                                                       {PathColumn::runnable, "waiting for a core"},
                                                       {PathColumn::blocked, "blocked"},
                                                       {PathColumn::unknown, "unknown"},
                                                       {PathColumn::handover, "between threads"}};
  if (sum_of_column(table, PathColumn::unknown) == sum_of_column(table, PathColumn::length)) return {};
  std::string text;
  for (const auto& [column, words] : kParts) {
    if (const double sum = sum_of_column(table, column); sum != 0)
      text += fmt::format("{} {} {}", text.empty() ? "In all:" : ",", format_time(std::llround(sum)), words);
  }
  return text;
}

/// Adds up the steps that have the same title, and prints the longest few.
void print_longest_steps(const Table& steps) {
  constexpr size_t kMostRows = 8;
  std::map<std::string_view, std::pair<double, uint64_t>> totals;  // the length and the number of steps
  for (const TableRow& row : steps.rows) {
    totals[row.title].first += row.values[PathColumn::length];
    ++totals[row.title].second;
  }
  std::vector<std::pair<std::string_view, std::pair<double, uint64_t>>> sorted(totals.begin(), totals.end());
  std::ranges::stable_sort(sorted, [](const auto& left, const auto& right) { return left.second > right.second; });
  Table table{{{.title = "Length"}, {.title = "Steps", .form = Column::Form::count}}};
  for (const auto& [title, total] : std::span(sorted).first(std::min(sorted.size(), kMostRows)))
    table.rows.push_back({std::string(title), {total.first, to_double(total.second)}});
  std::puts("");
  print_table(std::move(table), "where most of the path went");
}

void print_path_steps(const Table& steps) {
  constexpr size_t kMostReadableSteps = 20;
  const std::string totals = totals_of_path(steps);
  Table shown = steps;
  if (totals.empty() || sum_of_column(steps, PathColumn::unknown) == 0) remove_column(shown, PathColumn::unknown);
  for (const size_t column : {PathColumn::blocked, PathColumn::runnable, PathColumn::running}) {
    if (totals.empty()) remove_column(shown, column);
  }
  print_table(std::move(shown), "thread: where most of it went");
  if (steps.rows.size() > kMostReadableSteps) print_longest_steps(steps);
  if (!totals.empty()) fmt::print("\n{}\n", totals);
}

int print_critical_path(const PathOptions& options, NameSource source, Query& query) {
  const Snapshot& snapshot = *query.snapshot;
  Result<NameId> name = narrow_to_source(source, options.name, query);
  if (!name.ok()) return query.fail(name.error());
  if (options.at) query.scope.range = {snapshot.begin + *options.at, snapshot.begin + *options.at + 1};
  Reader reader(*query.capture);
  const std::optional<Call> call = longest_call(reader, snapshot, query.scope, *name);
  if (!call) {
    constexpr const char* kNouns[] = {"zone", "sampled function", "state", "GPU zone"};
    const std::string missing = fmt::format("no {} named '{}'", kNouns[static_cast<size_t>(source)], options.name);
    return query.fail(
        {options.at ? missing + " is open at " + format_time(*options.at) : "that part of the capture has " + missing});
  }
  const std::vector<PathStep> path = critical_path(reader, snapshot, *call);
  const Report steps = report_of(reader, snapshot, path);
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  Warnings cautions;
  if (std::ranges::any_of(path, &PathStep::is_cut_short))
    cautions.emplace_back("the path is too long, so its earlier waits count as the waiting thread's own time");
  const Warnings warnings = query.warn(cautions);
  if (options.csv) return print_csv(steps.table, {"step"});
  if (options.json) {
    print_path_json(query, *call, steps, warnings);
    return 0;
  }
  fmt::print("{} on {}: {} from {}{}\n\n", printable(options.name),
             printable(thread_title(snapshot, *snapshot.tracks[call->track])),
             format_time(call->zone.end - call->zone.begin), format_time(call->zone.begin - snapshot.begin),
             call->zone.unfinished ? ", unfinished" : "");
  print_path_steps(steps.table);
  std::fflush(stdout);
  if (steps.rows.size() == 1) print_error("no flow arrives in it, and no other thread ended a recorded wait of it");
  return 0;
}

}  // namespace

int run_path(const PathOptions& options) {
  // The options narrow one kind of track. So the query is made again if the name turns out to be of another kind.
  // --thread is left to that second query, since it would complain if it matched no track of the wrong kind.
  PathOptions first = options;
  first.thread.reset();
  first.per_machine = false;
  std::optional<NameSource> other;
  const int status = with_query(first, [&](Query& query) {
    const NameSource usual = options.gpu              ? NameSource::gpu
                             : query.scope.event != 0 ? NameSource::samples
                                                      : NameSource::zones;
    const NameSource source = options.gpu ? usual : source_of_name(query, options.name).value_or(usual);
    if (source == usual && !options.thread && !options.per_machine) return print_critical_path(options, source, query);
    other = source;
    return 0;
  });
  if (!other) return status;
  PathOptions again = options;
  again.samples = other == NameSource::samples;
  again.gpu = other == NameSource::gpu;
  return with_query(
      again, [&](Query& query) { return print_critical_path(again, *other, query); },
      other == NameSource::schedules ? ScopeTracks::threads
      : other == NameSource::zones   ? ScopeTracks::zones
                                     : ScopeTracks::usual);
}

}  // namespace kymo::cli
