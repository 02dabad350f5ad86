#include "client/viewer/models/calls/statistics_window.hpp"

namespace kymo::viewer {

AsyncQuery<Table>::Work statistics_work(const Scope& scope, Grouping grouping) {
  return [scope, grouping](Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    const std::optional<FlatTable> flat = flat_table(reader, snapshot, scope, grouping, on_progress);
    return flat ? std::optional(table_of(*flat, snapshot, reader.dictionary(), true)) : std::nullopt;
  };
}

SortedTable usual_order_for(const Scope& scope) {
  constexpr int kSelfColumn = 2;
  return SortedTable(scope.event != 0 ? kSelfColumn : 0);
}

bool StatisticsWindow::update(const QuerySource& source) {
  if (has_all_threads && source.snapshot != query.snapshot()) scope.tracks = scope.widened(*source.snapshot).tracks;
  std::vector<AsyncQueryBase*> queries;
  bool has_changed = false;
  if (std::optional<Table> found =
          QueryTracker{source, queries, has_changed}.ask(query, {}, statistics_work(scope, grouping)))
    table.set(std::move(*found));
  return has_changed;
}

}  // namespace kymo::viewer
