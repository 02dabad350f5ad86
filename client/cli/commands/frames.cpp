// `kymo stats --frames`: how long frames take, why the slowest was slow, and what bounds them.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/stats.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

/// The series' name, with its process if the capture has several machines. Safe to print.
std::string title_of_frames(const Query& query, SeriesIndex series_index) {
  const Series& series = *query.snapshot->series[series_index];
  const std::string name = printable(query.capture->dictionary.text(series.name));
  return has_several_machines(*query.snapshot) && series.process != kNoProcess
             ? name + " of " + title_of(*query.snapshot, series.process)
             : name;
}

/// The slowest frames of all series in one table. Each row's title is its series' name.
Table slowest_of(const std::vector<ExplainedFrames>& all, const Query& query) {
  Table table = table_of(std::vector<Frame>(), *query.snapshot);
  table.columns.push_back({"Number", "", Column::Form::count});
  for (const ExplainedFrames& each : all) {
    for (const Frame& frame : each.report.slowest) {
      TableRow& row = table.rows.emplace_back(table_of(std::vector{frame}, *query.snapshot).rows[0]);
      row.title = title_of_frames(query, each.report.series);
      row.values.push_back(static_cast<double>(frame.number));
    }
  }
  return table;
}

int print_each_frame(const StatsOptions& options, Query& query) {
  Reader reader(*query.capture);
  const Report report =
      *list_gpu_frames(reader, *query.snapshot, query.scope, options.top.value_or(SIZE_MAX), show_progress());
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const Warnings warnings = query.warn();
  if (options.csv) return print_csv(report.table);
  if (options.json) {
    print_report_json(report, false, warnings);
  } else if (report.rows.empty()) {
    print_error("there are no frames with work on a GPU; record with --gpu");
  } else {
    print_table(report.table, "frame");
  }
  return 0;
}

void add_gpu_times(Reader& reader, const Query& query, ExplainedFrames& frames) {
  const Snapshot& snapshot = *query.snapshot;
  const SeriesIndex series = frames.report.series;
  if (!has_gpu_work(snapshot, reader.dictionary(), *snapshot.series[series])) return;
  frames.gpu = gpu_frame_report(reader, snapshot, series, query.scope, show_progress());
  frames.slowest_times = times_of_each(reader, snapshot, series, frames.report.slowest);
  if (!frames.frame) return;
  frames.frame_times = times_of_each(reader, snapshot, series, {&*frames.frame, 1})[0];
  frames.gpu_cause = gpu_cause_of(reader, snapshot, series, *frames.report.median, *frames.frame);
}

}  // namespace

int print_frames(const StatsOptions& options, Query& query) {
  if (options.gpu) return print_each_frame(options, query);
  const Snapshot& snapshot = *query.snapshot;
  Reader reader(*query.capture);
  std::vector<ExplainedFrames> all;
  for (const SeriesIndex series : frame_series(snapshot)) {
    if (!query.scope.has_process(snapshot.series[series]->process)) continue;
    ExplainedFrames& each = all.emplace_back(ExplainedFrames{
        *frame_report(reader, snapshot, series, query.scope, options.budget.value_or(0), show_progress())});
    if (!each.report.slowest.empty()) each.frame = each.report.slowest[0];
    if (options.frame) each.frame = frame_numbered(reader, *snapshot.series[series], *options.frame);
    if (each.frame && (!each.frame->end || !each.report.median)) each.frame.reset();
    if (each.frame) each.differences = against_median(reader, snapshot, query.scope, *each.report.median, *each.frame);
    shorten(each.report.slowest, options.top.value_or(kUsualTop));
    shorten(each.differences, options.top.value_or(kUsualTop));
    add_gpu_times(reader, query, each);
  }
  if (options.frame &&
      std::none_of(all.begin(), all.end(), [](const ExplainedFrames& each) { return each.frame.has_value(); }))
    return query.fail({fmt::format("the capture has no finished frame #{}", *options.frame)});
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const std::vector<std::string> warnings = query.warn();
  if (options.json) {
    print_frames_json(query, all, warnings);
    return 0;
  }
  if (all.empty())
    print_error("the capture has no frames; KYMO_FRAME(\"name\") marks them, and --gpu finds those of a game");
  if (options.csv) return print_csv(slowest_of(all, query), {"name", nullptr});
  for (const ExplainedFrames& each : all) {
    fmt::print("{}{}\n", &each != all.data() ? "\n" : "", title_of_frames(query, each.report.series));
    std::vector<Fact> facts = facts_of(each.report);
    if (each.gpu) std::ranges::move(facts_of(*each.gpu), std::back_inserter(facts));
    print_facts(facts);
    if (!each.frame) continue;
    std::puts("\nthe slowest frames");
    Table slowest = table_of(each.report.slowest, snapshot);
    add_frame_times(each.slowest_times, slowest);
    print_table(std::move(slowest), "frame");
    if (each.frame_times)
      fmt::print("\nframe #{}: {}\n", format_count(each.frame->number), verdict_of(*each.frame_times));
    if (!each.gpu_cause.empty()) fmt::print("{}\n", each.gpu_cause);
    fmt::print("\nself times in frame #{}, against the median frame #{}\n", format_count(each.frame->number),
               format_count(each.report.median->number));
    print_table(table_of(each.differences, "Median", "This frame", false));
  }
  return 0;
}

}  // namespace kymo::cli
