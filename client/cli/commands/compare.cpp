// `kymo compare`: prints what changed between two captures or ranges, and can fail on a regression.

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

/// Fails for an incomplete capture. Totals that lack part of the run could hide a slowdown, or report a false one.
Status check_whole(const Query& query, const std::string& file) {
  const Summary summary = summarize(*query.capture, *query.snapshot);
  if (summary.complete && summary.lost_events == 0) return {};
  return Error{fmt::format("{} {}, so its totals cannot be judged; --per call or --per frame can", file,
                           summary.complete ? "has lost events" : "is cut short")};
}

/// What one side has not measured, in words that follow its file's name. Empty unless that is at least `share` of it.
std::string describe_unknown(const Coverage& coverage, double share) {
  if (coverage.unknown_share >= share)
    return fmt::format("has {} ({:.0f} %) in which its threads were not observed", format_time(coverage.unknown),
                       100 * coverage.unknown_share);
  if (coverage.missed_share >= share)
    return fmt::format("has no samples for {:.0f} % of the time that its threads ran", 100 * coverage.missed_share);
  return {};
}

/// Fails if so much of a side is unknown that it could hide a regression, or could have made up one that was found.
Status check_known(const CompareOptions& options, const Comparison& comparison, bool has_regressions) {
  constexpr double kMaterialShare = 0.05;
  const Coverage& old_side = comparison.old_coverage;
  const bool old_total_is_known = std::max(old_side.unknown_share, old_side.missed_share) < kMaterialShare;
  // What the new side lacks can only make it slower still.
  if (has_regressions && old_total_is_known) return {};
  for (const auto& [file, coverage] :
       {std::pair{&options.old_file, old_side}, {&options.file, comparison.new_coverage}}) {
    if (const std::string words = describe_unknown(coverage, kMaterialShare); !words.empty())
      return Error{fmt::format(
          "{} {}, so the change cannot be judged; --from, --to and --thread can choose a part that is known", *file,
          words)};
  }
  return {};
}

/// The row's name for a message, safe to print.
std::string subject_of(const Difference& row, const Comparison& comparison) {
  return &row == &comparison.total ? "the total" : printable(row.name);
}

/// The rows that --fail-over checks: each name, and then the total.
std::vector<const Difference*> judged_rows(const Comparison& comparison) {
  std::vector<const Difference*> rows;
  rows.reserve(comparison.rows.size() + 1);
  for (const Difference& row : comparison.rows) rows.push_back(&row);
  rows.push_back(&comparison.total);
  return rows;
}

std::string describe_regression(const Difference& row, const Comparison& comparison, double limit) {
  const auto value = [&](const Measure& measure) { return format_value(measure.value, comparison.unit); };
  std::string text = fmt::format("regression: {} went from {} to {}, over the limit of {:g}%",
                                 subject_of(row, comparison), value(row.before), value(row.after), 100 * limit);
  const auto newest = std::ranges::find_if(comparison.rows, [](const auto& each) { return each.before.count == 0; });
  if (&row == &comparison.total && newest != comparison.rows.end())
    text += fmt::format("; the greatest new name is {}, with {}", printable(newest->name), value(newest->after));
  return text;
}

int compare_captures(const CompareOptions& options, const Query& before, const Query& after) {
  const auto per = static_cast<Per>(options.per);
  const std::string metric = options.metric != "time" ? options.metric : "";
  Result<Comparison> comparison = compare(before, after, per, show_progress(), metric);
  if (before.needs_rebuilding() || after.needs_rebuilding()) return kRetryAfterRebuild;
  if (!comparison.ok()) return fail(comparison.error());

  std::vector<std::string> old_warnings = summarize(*before.capture, *before.snapshot).warnings;
  for (std::string& warning : old_warnings) warning.insert(0, "in the old capture, ");
  if (std::string caution = caution_about(before, after, per); !caution.empty()) print_error("note: " + caution);
  if (comparison->metric != metric)
    print_error("note: there are no times, so this compares '" + printable(comparison->metric) +
                "'; --metric chooses another");
  for (const auto& [side, coverage] : {std::pair{"old", comparison->old_coverage}, {"new", comparison->new_coverage}}) {
    if (const std::string words = describe_unknown(coverage, kNoticeableShare); !words.empty())
      print_error(fmt::format("note: the {} side {}", side, words));
    // That time is measured, and is judged as a row and in the total.
    if (coverage.unsampled_share >= kNoticeableShare)
      print_error(fmt::format("note: the {} side has {:.0f} % of its time in [unsampled]", side,
                              100 * coverage.unsampled_share));
  }
  const std::vector<std::string> warnings = after.warn(old_warnings);

  std::vector<Difference> regressions;
  std::vector<std::string> complaints;
  const Difference* doubtful = nullptr;
  for (const Difference* row : options.fail_over ? judged_rows(*comparison) : std::vector<const Difference*>()) {
    if (doubtful == nullptr && row->may_be_slower_by(*options.fail_over)) doubtful = row;
    if (!row->is_slower_by(*options.fail_over)) continue;
    regressions.push_back(*row);
    complaints.push_back(describe_regression(*row, *comparison, *options.fail_over));
  }
  if (doubtful != nullptr && regressions.empty()) {
    const bool is_wall_time = !options.cpu_time && after.scope.event == 0 && comparison->metric.empty();
    print_error(fmt::format("note: {} is over the limit, but varies too much to be judged; {}",
                            subject_of(*doubtful, *comparison),
                            is_wall_time ? "on a busy machine, --cpu-time is steadier" : "longer runs help"));
  }

  if (comparison->rows.size() > options.top) comparison->rows.resize(options.top);
  if (options.json) print_compare_json(*comparison, regressions, warnings);
  if (options.csv) print_csv(table_of(*comparison, "Old", "New", false));
  if (!options.json && !options.csv) print_table(table_of(*comparison, "Old", "New", true));

  std::fflush(stdout);
  if (options.fail_over && per == Per::total) {
    for (const Status& status : {check_whole(before, options.old_file), check_whole(after, options.file)}) {
      if (!status.ok()) return fail(status.error());
    }
  }
  if (const Status status = options.fail_over ? check_known(options, *comparison, !regressions.empty()) : Status();
      !status.ok())
    return fail(status.error());
  for (const std::string& complaint : complaints) print_error(complaint);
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
    return with_query(options, [&](const Query& after) { return compare_captures(options, before, after); });
  });
}

}  // namespace kymo::cli
