#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/cli/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo {
namespace {

/// Totals that lack a part of the run would pass a slowdown, or fail a run that has none.
Status check_whole(const Query& query, const std::string& file) {
  const Summary summary = summarize(*query.capture, *query.snapshot);
  if (summary.complete && summary.lost_events == 0) return {};
  return Error{fmt::format("{} {}, so its totals cannot be judged; --per call or --per frame can", file,
                           summary.complete ? "has lost events" : "is cut short")};
}

int answer(const CompareOptions& options, const Query& before, const Query& after) {
  Result<std::vector<Difference>> rows = compare(before, after, static_cast<Per>(options.per), show_progress());
  if (before.needs_rebuilding() || after.needs_rebuilding()) return kAskAgain;
  if (!rows.ok()) return fail(rows.error());

  std::vector<std::string> old_warnings = summarize(*before.capture, *before.snapshot).warnings;
  for (std::string& warning : old_warnings) warning.insert(0, "in the old capture, ");
  if (std::string caution = caution_about(before, after, static_cast<Per>(options.per)); !caution.empty())
    complain("note: " + caution);
  const std::vector<std::string> warnings = after.warn(old_warnings);
  std::vector<Difference> regressions;
  std::copy_if(rows->begin(), rows->end(), std::back_inserter(regressions),
               [&](const Difference& row) { return options.fail_over && row.is_slower_by(*options.fail_over); });
  const Metric metric = first_metric(*after.snapshot, after.scope);
  const std::string unit = metric.event != 0 ? after.capture->dictionary.text(metric.unit) : "ns";
  const auto doubtful = std::find_if(rows->begin(), rows->end(), [&](const Difference& row) {
    return options.fail_over && regressions.empty() && row.may_be_slower_by(*options.fail_over);
  });
  if (doubtful != rows->end()) {
    complain(fmt::format(
        "note: {} is over the limit, but varies too much to be judged; {}", doubtful->name,
        options.cpu_time || metric.event != 0 ? "longer runs help" : "on a busy machine, --cpu-time is steadier"));
  }
  if (rows->size() > options.top) rows->resize(options.top);
  if (options.json) print_compare_json(*rows, regressions, warnings);
  const Table table = in_units_of(metric, after.capture->dictionary, table_of(*rows, "Old", "New", true));
  if (options.csv) print_csv(table);
  if (!options.json && !options.csv) print_table(table);

  std::fflush(stdout);
  if (options.fail_over && static_cast<Per>(options.per) == Per::total) {
    for (const Status& status : {check_whole(before, options.old_file), check_whole(after, options.file)}) {
      if (!status.ok()) return fail(status.error());
    }
  }
  for (const Difference& row : regressions) {
    complain(fmt::format("regression: {} went from {} to {}, over the limit of {:g}%", row.name,
                         format_value(row.before.value, unit), format_value(row.after.value, unit),
                         100 * *options.fail_over));
  }
  return regressions.empty() ? 0 : options.fail_status;
}

}  // namespace

int run_compare(const CompareOptions& options) {
  QueryOptions old_options = static_cast<const QueryOptions&>(options);
  old_options.file = options.old_file;
  if (options.old_from || options.old_to) {
    old_options.from = options.old_from;
    old_options.to = options.old_to;
  }
  return with_query(old_options, [&](const Query& before) {
    return with_query(options, [&](const Query& after) { return answer(options, before, after); });
  });
}

}  // namespace kymo
