// `kymo path`: prints a zone's critical path, which is the flows and waits that it waited for.

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/analysis/waits/links.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

/// The longest zone named `name`. An unfinished zone counts too, since it may be the one that hangs.
std::optional<Call> longest_call(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name) {
  std::optional<Call> longest;
  visit_calls(reader, snapshot, scope, name, show_progress(), [&](TrackIndex track_index, const FoundZone& zone, bool) {
    if (!longest || zone.end - zone.begin > longest->zone.end - longest->zone.begin) longest = {track_index, zone};
  });
  return longest;
}

int print_critical_path(const PathOptions& options, Query& query) {
  const Snapshot& snapshot = *query.snapshot;
  Result<NameId> name = query.find_function(options.name);
  if (!name.ok()) return query.fail(name.error());
  if (options.at) query.scope.range = {snapshot.begin + *options.at, snapshot.begin + *options.at + 1};
  Reader reader(*query.capture);
  const std::optional<Call> call = longest_call(reader, snapshot, query.scope, *name);
  if (!call) {
    return query.fail({options.at ? "no zone named '" + options.name + "' is open at " + format_time(*options.at)
                                  : "that part of the capture has no zone named '" + options.name + "'"});
  }
  const Report steps = report_of(reader, snapshot, critical_path(reader, snapshot, *call));
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const Warnings warnings = query.warn();
  if (options.csv) return print_csv(steps.table, {"step"});
  if (options.json) {
    print_path_json(query, *call, steps, warnings);
    return 0;
  }
  fmt::print("{} on {}: {} from {}{}\n\n", printable(options.name),
             printable(thread_title(snapshot, *snapshot.tracks[call->track])),
             format_time(call->zone.end - call->zone.begin), format_time(call->zone.begin - snapshot.begin),
             call->zone.unfinished ? ", unfinished" : "");
  print_table(steps.table, "thread: where most of it went");
  std::fflush(stdout);
  if (steps.rows.size() == 1) print_error("no flow arrives in it, and no other thread ended a recorded wait of it");
  return 0;
}

}  // namespace

int run_path(const PathOptions& options) {
  return with_query(
      options, [&](Query& query) { return print_critical_path(options, query); }, ScopeTracks::zones);
}

}  // namespace kymo::cli
