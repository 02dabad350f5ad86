#include "client/viewer/models/reports/reports_model.hpp"

#include "client/analysis/waits/path_report.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/navigation.hpp"

namespace kymo::viewer {

void ReportView::set(Report report) {
  table.set(std::move(report.table));
  rows = std::move(report.rows);
}

void ReportView::go_to(size_t row, Timeline& timeline) const {
  const std::optional<NameId> name = table.table().rows[row].name;
  if (rows[row].time) go_to_time(timeline, *rows[row].time);
  if (name && rows[row].longest >= 0) go_to_zone(timeline, *name, rows[row].longest);
}

bool ReportView::advise(const char* words) {
  advice = words != nullptr ? capitalized(words) + "." : "";
  return words != nullptr;
}

void ReportsModel::update_report(QueryTracker& tracker, Topic about, const Scope& scope) {
  const auto index = static_cast<size_t>(about);
  if (reports[index].advise(advice_on(about, *tracker.source.snapshot))) return reports[index].set({});
  const auto work = [about, scope](Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    return report_on(about, reader, snapshot, scope, on_progress);
  };
  if (std::optional<Report> report = tracker.ask(report_queries_[index], {scope}, work))
    reports[index].set(std::move(*report));
}

void ReportsModel::update_memory(QueryTracker& tracker, const Scope& scope, const Timeline& timeline) {
  if (pools.advise(advice_on_memory(*tracker.source.snapshot))) return;
  if (when == MemoryMoment::caret && !timeline.caret())
    return (void)pools.advise("drag along the ruler to put the caret somewhere");
  const Moment moment{when == MemoryMoment::peak, when == MemoryMoment::caret ? timeline.caret() : std::nullopt};
  const auto work = [scope, moment](Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    return memory_report(reader, snapshot, scope, moment, on_progress);
  };
  const QueryKey query_key{scope, 0, {static_cast<int>(when), moment.time.value_or(0)}};
  if (std::optional<MemoryReport> report = tracker.ask(memory_query_, query_key, work)) {
    pools.set(std::move(report->pools));
    allocations.set(std::move(report->paths));
  }
}

void ReportsModel::choose_allocation(size_t row) {
  const std::vector<std::string>& names = allocations.rows[row].stack;
  stack_.clear();
  std::transform(names.rbegin(), names.rend(), std::back_inserter(stack_), one_line);
}

void ReportsModel::update_path(QueryTracker& tracker, Timeline& timeline) {
  const std::optional<Call> selected =
      call_of(*tracker.source.snapshot, tracker.source.capture->dictionary, timeline.selection());
  if (path.advise(selected ? nullptr
                           : "select a zone, a sampled function or a thread's state to see what it waited for"))
    return leave_path(timeline.foreground());
  const Call call = *selected;
  const auto work = [call](Reader& reader, const Snapshot& snapshot, const OnProgress&) {
    Path found{critical_path(reader, snapshot, call)};
    found.report = report_of(reader, snapshot, found.steps);
    return std::optional(std::move(found));
  };
  if (std::optional<Path> found = tracker.ask(path_query_, {{.call = call.zone}, call.track}, work)) {
    steps_ = std::move(found->steps);
    path.set(std::move(found->report));
    timeline.foreground().show_path(steps_.size() > 1 ? steps_ : std::vector<PathStep>());
  }
}

void ReportsModel::leave_path(ForegroundBuilder& foreground) {
  path_query_.forget();
  foreground.show_path({});
  steps_.clear();
  path.set({});
}

void ReportsModel::go_to_step(size_t step, Timeline& timeline) const {
  timeline.set_caret(steps_[step].range.from);
  timeline.viewport().bring_into_view(steps_[step].range);
}

void ReportsModel::set_filter(const Pattern& filter) {
  for (ReportView& report_view : reports) report_view.table.set_filter(filter);
  allocations.table.set_filter(filter);
}

std::vector<std::string> deadlocks_of(const Snapshot& snapshot) {
  std::vector<std::string> cycles;
  for (const Remark& remark : snapshot.remarks) {
    if (remark.topic == Remark::Topic::deadlock) cycles.push_back(capitalized(printable(remark.text)) + ".");
  }
  return cycles;
}

}  // namespace kymo::viewer
