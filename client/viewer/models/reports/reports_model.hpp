// The state of the Locks, Memory, States and Critical path panels.
#pragma once

#include "client/analysis/reports/memory.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// A report as a panel shows it.
struct ReportView {
  void set(Report report);
  /// Selects and shows what a row stands for.
  void go_to(size_t row, Timeline& timeline) const;

  /// Sets `advice` from `words`. Returns false if `words` is null.
  bool advise(const char* words);

  SortedTable table{std::nullopt};
  std::vector<Report::Row> rows;
  /// Why there is no report, as a sentence; or else empty.
  std::string advice;
};

class ReportsModel {
 public:
  enum class MemoryMoment { end, peak, caret };

  // `scope` must be a scope of zones, not of samples.
  void update_report(QueryTracker& tracker, Topic about, const Scope& scope);
  void update_memory(QueryTracker& tracker, const Scope& scope, const Timeline& timeline);
  /// Computes the selected zone's critical path, and gives it to the timeline to draw.
  void update_path(QueryTracker& tracker, Timeline& timeline);
  void leave_path(ForegroundBuilder& foreground);

  void set_filter(const Pattern& filter);
  /// Moves the caret and the view to a step of the critical path. The selection does not change.
  void go_to_step(size_t step, Timeline& timeline) const;
  /// The stack of the chosen allocation, from the inside out.
  [[nodiscard]] const std::vector<std::string>& stack() const { return stack_; }
  void choose_allocation(size_t row);

  Topic topic = Topic::states;  // which report the States panel shows
  MemoryMoment when = MemoryMoment::end;

  std::array<ReportView, static_cast<size_t>(Topic::locks) + 1> reports;
  ReportView pools;
  ReportView allocations;
  ReportView path;

 private:
  struct Path {
    std::vector<PathStep> steps;
    Report report;
  };

  std::vector<std::string> stack_;
  std::vector<PathStep> steps_;
  std::array<AsyncQuery<Report>, static_cast<size_t>(Topic::locks) + 1> report_queries_;
  AsyncQuery<MemoryReport> memory_query_;
  AsyncQuery<Path> path_query_;
};

/// The cycles of threads that were found waiting for each other, each safe to print.
std::vector<std::string> deadlocks_of(const Snapshot& snapshot);

}  // namespace kymo::viewer
