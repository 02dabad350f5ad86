#include "client/analysis/waits/coverage.hpp"

#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"

namespace kymo::analysis {

Coverage coverage_of(Reader& reader, const Snapshot& snapshot, const Scope& scope, const FlatTable& flat) {
  const auto share = [](Nanos part, Nanos whole) { return part > 0 ? to_double(part) / to_double(whole) : 0; };
  if (scope.event == 0) return {flat.unknown, share(flat.unknown, flat.unknown + flat.totals[0])};

  const Dictionary& dictionary = reader.dictionary();
  Scheduling all;
  bool has_accounted = false;
  for (const TrackIndex track_index : scope.tracks) {
    const Track& track = *snapshot.tracks[track_index];
    has_accounted |= track.is_accounted;
    if (track.kind == TrackKind::samples && expects_states(snapshot, track))
      all.merge(states_of(reader, snapshot, track_index, scope.extent()));
  }
  Coverage coverage{all.unknown, share(all.unknown, all.wall)};
  const bool has_all_samples = !scope.has_gates() && !scope.function && !scope.call && !scope.reshaping.drops_stacks();
  if (has_all_samples && !has_accounted && all.precision == Precision::exact &&
      dictionary.text(scope.event) == kCounterNames[static_cast<size_t>(Counter::cpu_clock)])
    coverage.missed_share = share(all.running - flat.totals[0], all.running);
  for (const FlatRow& row : flat.rows) {
    if (dictionary.text(row.name) == kUnsampledName) coverage.unsampled_share += share(row.self, flat.totals[0]);
  }
  return coverage;
}

}  // namespace kymo::analysis
