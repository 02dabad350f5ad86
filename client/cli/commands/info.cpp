// `kymo info`: prints a capture's totals, warnings and threads.

#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

std::string id_text(uint32_t id) {
  return id < kFirstMadeUpId ? std::to_string(id) : "-";
}

void print_threads(const Query& query, const Summary& summary) {
  const Snapshot& snapshot = *query.snapshot;
  const bool has_scheduling = precision_of(snapshot).has_value();
  Reader reader(*query.capture);
  std::vector<TextRow> rows{{"pid", "tid", "zones"}};
  if (has_scheduling)
    rows[0].insert(rows[0].end(), {"running", "preempted", "blocked", "switches", "migrations", "cores"});
  rows[0].emplace_back("thread");
  for (size_t index = 0; index < query.scope.tracks.size(); ++index) {
    const Track& track = *snapshot.tracks[query.scope.tracks[index]];
    TextRow row{id_text(pid_of(snapshot, track)), id_text(track.system_id), format_count(summary.thread_zones[index])};
    if (const std::optional<Scheduling> all =
            scheduling_of(reader, snapshot, query.scope.tracks[index], query.scope.range)) {
      const bool is_exact = all->precision == Precision::exact;
      const bool has_times = all->precision != Precision::edges;
      row.insert(row.end(), {has_times ? format_time(all->running) : "-", is_exact ? format_time(all->preempted) : "-",
                             has_times ? format_time(all->blocked) : "-", is_exact ? format_count(all->switches) : "-",
                             format_count(all->migrations), list_cores(all->cores)});
    }
    row.resize(rows[0].size() - 1, "-");
    row.push_back(printable(name_of(track)));
    rows.push_back(std::move(row));
  }
  std::puts("");
  print_table(std::string(rows[0].size() - 1, '>') + '<', rows);
}

void print_info(const Query& query, const Summary& summary) {
  std::vector<TextRow> facts;
  for (const ProgramPart& part : parts_of(*query.snapshot)) facts.push_back({"program", describe(part)});
  for (Fact& fact : facts_of(summary)) facts.push_back({std::move(fact.name), std::move(fact.value)});
  std::vector<std::string> events;
  for (const NameId event : sampled_events(*query.snapshot)) events.push_back(query.capture->dictionary.text(event));
  if (!events.empty()) facts.push_back({"sampled events", list_names(events)});
  for (const auto& [key, kind] : kNamedKinds) {
    if (const std::vector<std::string> names = names_in(*query.snapshot, kind); !names.empty())
      facts.push_back({key, list_names(names)});
  }
  std::vector<std::string> bookmarks;
  for (const Bookmark& bookmark : query.snapshot->annotations.bookmarks) bookmarks.push_back(bookmark.title);
  if (!bookmarks.empty()) facts.push_back({"bookmarks", list_names(bookmarks)});
  for (const std::string& warning : summary.warnings) facts.push_back({"warning", warning});
  for (const std::string& note : summary.notes) facts.push_back({"note", note});
  print_table("<<", facts);
  if (!query.scope.tracks.empty()) print_threads(query, summary);
}

int print_capture_info(const InfoOptions& options, Query& query) {
  Summary summary = summarize(*query.capture, *query.snapshot, query.scope);
  summary.warnings.insert(summary.warnings.end(), query.cautions.begin(), query.cautions.end());
  // Read the schedules now to detect damage: once printing has begun, it is too late to rebuild the index.
  Reader reader(*query.capture);
  for (const TrackIndex track_index : query.scope.tracks)
    scheduling_of(reader, *query.snapshot, track_index, query.scope.range);
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  if (options.json) {
    print_info_json(query, summary);
  } else {
    print_info(query, summary);
  }
  return 0;
}

}  // namespace

int run_info(const InfoOptions& options) {
  return with_query(
      options, [&](Query& query) { return print_capture_info(options, query); }, ScopeTracks::threads);
}

}  // namespace kymo::cli
