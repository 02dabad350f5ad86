#include "client/viewer/models/questions/outliers_model.hpp"

#include <fmt/core.h>

#include "client/analysis/attributes/attribute_reports.hpp"
#include "client/analysis/search/zone_search.hpp"

namespace kymo::viewer {

Result<OutlierRequest> OutliersModel::request_for(std::optional<NameId> function, const Timeline& timeline) const {
  if (!function) return Error{"Click a zone, or a row in Statistics, to see what sets its slowest calls apart."};
  OutlierRequest request{*function};
  if (calls == Calls::matches) {
    if (timeline.search() == nullptr) return Error{"Press Ctrl+F, and find some of its calls."};
    request.chosen = timeline.search()->query();
  } else if (calls == Calls::markers) {
    const auto& [first, second] = timeline.marks().now().markers;
    if (!first || !second) return Error{"Set both markers: Shift-drag over the timeline, or press 1 and 2."};
    const Nanos origin = timeline.scene().snapshot->begin;
    request.chosen.emplace().conditions = *Condition::parse_all(
        fmt::format("start>={}ns and start<{}ns", std::max<Nanos>(std::min(*first, *second) - origin, 0),
                    std::max<Nanos>(std::max(*first, *second) - origin, 0)));
  } else {
    request.slowest_share = std::array{0.001, 0.01, 0.1}[static_cast<size_t>(calls)];
  }
  return request;
}

void OutliersModel::update(QueryTracker& tracker, const Scope& scope, std::optional<NameId> function,
                           const Timeline& timeline) {
  const Result<OutlierRequest> request = request_for(function, timeline);
  if (!request.ok()) {
    tracker.has_changed |= std::exchange(sentence_, request.error().message) != request.error().message;
    distinctions_.clear();
    return query_.forget();
  }
  if (std::exchange(chosen_, request->chosen) != request->chosen) ++choices_;
  const auto work = [scope, wanted = *request](Reader& reader, const Snapshot& snapshot,
                                               const OnProgress& on_progress) {
    std::optional<Outliers> found = find_outliers(reader, snapshot, scope, wanted, on_progress);
    return found ? std::optional(std::pair(wanted.function, std::move(*found))) : std::nullopt;
  };
  if (auto found = tracker.ask(query_, {scope, request->function, {static_cast<int>(calls), choices_}}, work)) {
    sentence_ = describe(found->second, tracker.source.capture->dictionary.text(found->first));
    table.set(table_of(found->second));
    distinctions_ = std::move(found->second.distinctions);
  }
}

}  // namespace kymo::viewer
