#include "client/viewer/models/reports/processes_model.hpp"

#include "client/analysis/reports/processes.hpp"

namespace kymo::viewer {

void ProcessesModel::update(QueryTracker& tracker, Range range) {
  const auto work = [range](Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    const std::optional<TimeAccounts> accounts =
        time_accounts(reader, snapshot, {range, distinct_threads(snapshot)}, on_progress);
    return accounts ? std::optional(process_report(snapshot, *accounts)) : std::nullopt;
  };
  if (std::optional<Report> report = tracker.ask(query_, {{range}}, work)) view.set(std::move(*report));
}

void ProcessesModel::choose(size_t row, const Snapshot& snapshot, ScopeChoice& choice) {
  if (chosen_row(choice) == row) return choice.tracks.reset();
  chosen_ = view.rows[row].process;
  chosen_threads_.clear();
  for (const TrackIndex track_index : distinct_threads(snapshot)) {
    if (snapshot.tracks[track_index]->process == chosen_) chosen_threads_.insert(track_index);
  }
  choice.tracks = chosen_threads_;
}

std::optional<size_t> ProcessesModel::chosen_row(const ScopeChoice& choice) const {
  const auto row = std::ranges::find(view.rows, chosen_, &Report::Row::process);
  if (choice.tracks != chosen_threads_ || row == view.rows.end()) return std::nullopt;
  return static_cast<size_t>(row - view.rows.begin());
}

}  // namespace kymo::viewer
