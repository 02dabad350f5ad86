#include "client/analysis/calls/function_details.hpp"

#include <cmath>

namespace kymo::analysis {

std::optional<FunctionDetails> function_details(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                NameId name, const OnProgress& on_progress) {
  FunctionDetails details;
  std::optional<Call> previous;
  const auto note = [&](const Call& call, bool is_recursive) {
    if (!call.zone.unfinished)
      keep_greatest(details.slowest, call, FunctionDetails::kSlowest,
                    [](const Call& each) { return each.zone.end - each.zone.begin; });
    if (is_recursive) return;
    if (previous && previous->track == call.track) details.periods.add_finished(call.zone.begin - previous->zone.begin);
    previous = call;
  };
  const auto lengths = [&](int pass, const std::function<void(Nanos)>& take) {
    const OnProgress on_pass = part_of(on_progress, 1 - std::pow(0.5, pass), 1 - std::pow(0.5, pass + 1));
    return visit_calls(reader, snapshot, scope, name, on_pass,
                       [&](TrackIndex track_index, const FoundZone& zone, bool is_recursive) {
                         if (!zone.unfinished) take(zone.end - zone.begin);
                         if (pass == 0) note({track_index, zone}, is_recursive);
                       });
  };
  std::optional<Distribution> distribution = distribution_of(lengths);
  if (!distribution) return std::nullopt;
  details.lengths = std::move(*distribution);
  return details;
}

}  // namespace kymo::analysis
