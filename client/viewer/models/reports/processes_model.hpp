// The state of the Processes panel: the processes by CPU time, and the choice of one of them for the other panels.
#pragma once

#include "client/viewer/models/queries/scope_choice.hpp"
#include "client/viewer/models/reports/reports_model.hpp"

namespace kymo::viewer {

class ProcessesModel {
 public:
  /// The table has all processes, whichever threads are chosen, since it is a way to choose them.
  void update(QueryTracker& tracker, Range range);

  /// Narrows `choice` to the threads of the row's process. For the row that is chosen already, it undoes that.
  void choose(size_t row, const Snapshot& snapshot, ScopeChoice& choice);
  /// The row of the process that `choice` is narrowed to.
  [[nodiscard]] std::optional<size_t> chosen_row(const ScopeChoice& choice) const;

  ReportView view;

 private:
  ProcessIndex chosen_ = kNoProcess;
  std::set<TrackIndex> chosen_threads_;
  AsyncQuery<Report> query_;
};

}  // namespace kymo::viewer
