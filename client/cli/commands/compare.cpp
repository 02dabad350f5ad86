// `kymo compare`: prints what changed between two captures or ranges, and can fail on a regression.

#include "client/cli/commands/compare.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/verdicts.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

/// What one side has not measured, in words that follow its file's name. Empty unless that is at least `share` of it.
std::string describe_unknown(const Coverage& coverage, double share) {
  if (coverage.unknown_share >= share)
    return fmt::format("has {} ({:.0f} %) in which its threads were not observed", format_time(coverage.unknown),
                       100 * coverage.unknown_share);
  if (coverage.missed_share >= share)
    return fmt::format("has no samples for {:.0f} % of the time that its threads ran", 100 * coverage.missed_share);
  return {};
}

constexpr double kMaterialShare = 0.05;

/// The row's name for a message, safe to print.
std::string subject_of(const Difference& row, const Comparison& comparison) {
  return &row == &comparison.total ? "the total" : printable(row.name);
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

/// A message for each verdict of slower. `regressions` gets a row for each.
std::vector<std::string> complaints_about(const Verdicts& verdicts, const Comparison& comparison,
                                          std::vector<Difference>& regressions) {
  std::vector<std::string> complaints;
  for (const Difference& row : comparison.rows) {
    if (!row.is_slower_by(verdicts.rows[0].limit)) continue;
    regressions.push_back(row);
    complaints.push_back(describe_regression(row, comparison, verdicts.rows[0].limit));
  }
  if (comparison.total.is_slower_by(verdicts.rows[0].limit)) {
    regressions.push_back(comparison.total);
    complaints.push_back(describe_regression(comparison.total, comparison, verdicts.rows[0].limit));
  }
  for (const Verdict& verdict : verdicts.rows) {
    if (verdict.outcome != Outcome::failed || verdict.is_total) continue;
    complaints.push_back("regression: " + verdict.describe());
    if (std::ranges::count(regressions, verdict.name, &Difference::name) == 0)
      regressions.push_back({verdict.name, {}, {0, *verdict.before}, {0, *verdict.after}});
  }
  return complaints;
}

/// Fails if the two captures cannot be judged.
Status check_both(const CompareOptions& options, const Query& before, const Query& after, const Comparison& comparison,
                  bool is_slower) {
  Status status;
  if (static_cast<Per>(options.per) == Per::total) {
    status = check_whole(before, options.old_file);
    if (status.ok()) status = check_whole(after, options.file);
  }
  if (status.ok()) status = check_known(comparison.old_coverage, options.old_file);
  // What the new side lacks can only make it slower still.
  return status.ok() && !is_slower ? check_known(comparison.new_coverage, options.file) : status;
}

int compare_captures(const CompareOptions& options, const Query& before, const Query& after) {
  RegressionRequest request = request_for(options);
  const bool judges =
      options.fail_over || !options.percents.empty() || options.verdicts.markdown || options.verdicts.junit;
  if (!judges) request.has_spans = request.has_frames = false;
  const Per per = request.per;
  const std::string& metric = request.metric;
  Result<RunMeasures> new_run = measure_run(before, after, request, show_progress());
  const Result<RunMeasures> old_run =
      judges && new_run.ok() ? measure_run(before, before, request, show_progress()) : RunMeasures();
  if (before.needs_rebuilding() || after.needs_rebuilding()) return kRetryAfterRebuild;
  if (!new_run.ok() || !old_run.ok()) return fail((new_run.ok() ? old_run : new_run).error());
  std::optional<Verdicts> verdicts;
  if (judges) verdicts = judge_runs({&*old_run, 1}, {&*new_run, 1}, request);
  if (const Status status = verdicts ? check_judged(*verdicts, options) : Status(); !status.ok())
    return fail(status.error());
  std::optional<Comparison>& comparison = new_run->comparison;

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
  const bool is_gate = options.fail_over && !verdicts->rows.empty();
  const std::vector<std::string> complaints =
      is_gate ? complaints_about(*verdicts, *comparison, regressions) : std::vector<std::string>();
  if (is_gate && verdicts->outcome() == Outcome::unclear) {
    const Verdict& worst = verdicts->rows[0];
    const bool is_wall_time = !options.cpu_time && after.scope.event == 0 && comparison->metric.empty();
    if (worst.change->estimate > worst.limit)
      print_error(fmt::format(
          "note: {} is over the limit, but varies too much to be judged; several runs on each side can tell{}",
          worst.title(), is_wall_time ? ", and on a busy machine --cpu-time is steadier" : ""));
  }

  if (comparison->rows.size() > options.top) comparison->rows.resize(options.top);
  if (options.json) print_compare_json(*comparison, regressions, verdicts, warnings);
  if (options.csv) print_csv(table_of(*comparison, "Old", "New", false));
  const bool prints_text = !options.json && !options.csv && !options.verdicts.takes_output();
  Table table = table_of(*comparison, "Old", "New", true);
  // A gate's own verdicts follow, which go by its limit.
  for (TableRow& row : table.rows) {
    if (options.fail_over && row.note == "slower" && std::ranges::count(regressions, row.title, &Difference::name) == 0)
      row.note.clear();
  }
  if (prints_text) print_table(table);
  if (!verdicts) return 0;

  std::fflush(stdout);
  Status status = options.fail_over ? check_both(options, before, after, *comparison, !regressions.empty()) : Status();
  if (status.ok() && prints_text) {
    std::puts("");
    print_verdicts(*verdicts, options.top);
  }
  if (status.ok()) status = write_verdicts(*verdicts, options.verdicts, {options.old_file, options.file});
  if (!status.ok()) return fail(status.error());
  for (const std::string& complaint : complaints) print_error(complaint);
  // Scripts for release 0.1.0 expect a noisy pair to pass.
  return options.fail_over ? status_for(*verdicts, options.verdicts, 0) : 0;
}

}  // namespace

Status check_whole(const Query& query, const std::string& file) {
  const Summary summary = summarize(*query.capture, *query.snapshot);
  if (summary.complete && summary.lost_events == 0) return {};
  return Error{fmt::format("{} {}, so its totals cannot be judged; --per call or --per frame can", file,
                           summary.complete ? "has lost events" : "is cut short")};
}

Status check_known(const Coverage& coverage, const std::string& file) {
  const std::string words = describe_unknown(coverage, kMaterialShare);
  if (words.empty()) return {};
  return Error{fmt::format(
      "{} {}, so the change cannot be judged; --from, --to and --thread can choose a part that is known", file, words)};
}

Status check_judged(const Verdicts& verdicts, const CompareOptions& options) {
  if (verdicts.rows.empty() && (options.spans || options.frames))
    return Error{std::string("the two sides have no ") + (options.spans ? "spans" : "frames") + " of the same name"};
  for (const double percent : options.percents) {
    if (std::ranges::count(verdicts.rows, fmt::format("p{:g}", percent), &Verdict::statistic) == 0)
      return Error{
          fmt::format("p{:g} needs {:.0f} finished zones, spans or frames of one name in every run, and no name that "
                      "matters has so many",
                      percent, std::ceil(100 / (100 - percent) - 1e-6))};
  }
  return {};
}

RegressionRequest request_for(const CompareOptions& options) {
  RegressionRequest request{static_cast<Per>(options.per), options.metric != "time" ? options.metric : "",
                            options.percents};
  request.limit = options.fail_over.value_or(0);
  request.has_zones = !options.spans && !options.frames;
  // Spans and frames are wall time, and belong to no thread or function.
  const bool has_all = request.has_zones && request.metric.empty() && !options.cpu_time && !options.core &&
                       !options.thread && !options.under && !options.task && !options.samples && !options.gpu;
  request.has_spans = options.spans || has_all;
  request.has_frames = options.frames || has_all;
  return request;
}

QueryOptions options_for_run(const CompareOptions& options, const std::string& file, bool is_old) {
  QueryOptions own = static_cast<const QueryOptions&>(options);
  own.file = file;
  if (is_old && (options.old_from || options.old_to))
    std::tie(own.from, own.to) = std::tie(options.old_from, options.old_to);
  return own;
}

int run_compare(const CompareOptions& options) {
  std::error_code ignored;
  const bool is_one_pair = !options.runs_commands && options.old_files.size() == 1 && options.new_files.size() == 1 &&
                           !std::filesystem::is_directory(options.old_file, ignored) &&
                           !std::filesystem::is_directory(options.file, ignored);
  if (!is_one_pair || options.spans || options.frames) {
    if (!options.csv) return compare_runs(options);
    print_error("--csv is only for the zones of two captures; --json has the verdicts");
    return kWrongUsage;
  }
  return with_query(options_for_run(options, options.old_file, true), [&](const Query& before) {
    return with_query(options, [&](const Query& after) { return compare_captures(options, before, after); });
  });
}

}  // namespace kymo::cli
