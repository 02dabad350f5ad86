#include "client/viewer/models/reports/parameters_model.hpp"

#include "client/analysis/units.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

std::optional<std::vector<ParameterRow>> list_parameters(Reader& reader, const Snapshot& snapshot,
                                                         const OnProgress& /*on_progress*/) {
  std::vector<ParameterRow> rows;
  for (const auto& series : snapshot.series) {
    const auto* unit = std::ranges::find(kParameterUnits, reader.dictionary().text(series->unit));
    if (series->kind != SeriesKind::counter || unit == kParameterUnits.end()) continue;
    const std::optional<Point> last = point_at(reader, *series, series->total.last_time);
    if (!last) continue;
    const std::string& name = reader.dictionary().text(series->name);
    const uint64_t changes = series->total.count - 1;
    rows.push_back({series->stream, name, one_line(name),
                    static_cast<ParameterRow::Kind>(unit - kParameterUnits.begin()), last->number,
                    changes != 0 ? count_of(changes, "change") : "",
                    snapshot.streams[series->stream].ending == Ending::none});
  }
  if (std::ranges::any_of(rows, [&](const ParameterRow& row) { return row.stream != rows[0].stream; })) {
    for (ParameterRow& row : rows)
      row.title.append(" (pid ")
          .append(std::to_string(snapshot.streams[row.stream].pid))
          .append(one_line(on_machine(snapshot, snapshot.streams[row.stream].machine)))
          .append(")");
  }
  return rows;
}

}  // namespace

void ParametersModel::update(QueryTracker& tracker) {
  if (auto found = tracker.ask(query_, {}, list_parameters)) rows = std::move(*found);
}

}  // namespace kymo::viewer
