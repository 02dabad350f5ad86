#include "client/viewer/timeline/columns/task_columns.hpp"

#include "client/analysis/waits/task_runs.hpp"
#include "client/analysis/waits/task_scheduling.hpp"

namespace kymo::viewer {
namespace {

/// The columns from `left` up to `right`, as a view of their own.
TimeView columns_as_view(TimeView view, size_t left, size_t right) {
  const double scale = view.scale();
  view.pan(static_cast<double>(left));
  view.resize(static_cast<int>(right - left));
  view.zoom(0, view.scale() / scale);
  return view;
}

}  // namespace

void show_thread_states(Reader& reader, const Snapshot& snapshot, const Track& task, const TimeView& view,
                        std::span<ZoneColumn> states, std::span<ZoneColumn> cores) {
  if (task.kind != TrackKind::task || !has_thread_states(snapshot, task)) return;
  const Dictionary& dictionary = reader.dictionary();
  for (size_t left = 0, right = 0; left < states.size(); left = right) {
    const LabelId label = states[left].label;
    while (right < states.size() && states[right].label == label) ++right;
    const size_t width = right - left;
    if (width < 2 || dictionary.state_of(label) != RunState::running) continue;
    const TrackIndex schedule = schedule_of_run(snapshot, thread_of_run(snapshot, dictionary, label));
    const std::vector<ZoneColumn> cells = schedule != kNoTrack ? zone_columns(reader, *snapshot.tracks[schedule],
                                                                              columns_as_view(view, left, right), 0, 2)
                                                               : std::vector<ZoneColumn>(2 * width);
    for (size_t column = left; column < right; ++column) {
      // The thread may have spent a part of the column outside the task.
      const float in_task = cores[column].label != kNoLabel ? cores[column].busy : states[column].busy;
      states[column] = cells[column - left];
      cores[column] = cells[width + column - left];
      for (ZoneColumn* cell : {&states[column], &cores[column]}) cell->busy = std::min(cell->busy, in_task);
    }
  }
}

}  // namespace kymo::viewer
