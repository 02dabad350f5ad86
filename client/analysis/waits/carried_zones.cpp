#include "client/analysis/waits/carried_zones.hpp"

#include "client/analysis/waits/task_runs.hpp"

namespace kymo::analysis {
namespace {

/// Where the cores' clocks disagree, a track's times are raised to keep their order. So a zone and its copy can be this
/// far apart.
constexpr Nanos kGreatestCopySkew = 10 * kMicrosecond;

/// Keeps the zone that, clipped to a run, comes closest to a wanted range.
class ClosestZone {
 public:
  /// Without a `label`, a zone of any name will do.
  ClosestZone(Reader& reader, const Snapshot& snapshot, Range wanted, std::optional<LabelId> label)
      : reader_(reader), snapshot_(snapshot), wanted_(wanted), label_(label) {}

  /// The times at which such a zone is looked for.
  [[nodiscard]] Range probe(Nanos reach) const {
    const Nanos middle = wanted_.from + (wanted_.to - wanted_.from) / 2;
    return {middle - reach, middle + reach};
  }

  void search(TrackIndex track_index, uint32_t depth, Range run, Nanos reach) {
    const Track& track = *snapshot_.tracks[track_index];
    visit_row(reader_, track, depth, probe(reach), WalkOrder::forwards,
              [&](const NodeRef& ref, const ZoneLeaf&, const Zone& zone) {
                if (has_name(zone.label)) consider({track_index, follow_zone(reader_, track, ref, depth, zone)}, run);
                return true;
              });
  }

  std::optional<Call> best;

 private:
  [[nodiscard]] bool has_name(LabelId label) const {
    const Dictionary& dictionary = reader_.dictionary();
    return !label_ || dictionary.label(label).name == dictionary.label(*label_).name || dictionary.is_overflow(label) ||
           dictionary.is_overflow(*label_);
  }

  void consider(const Call& call, Range run) {
    Nanos distance = 0;
    add_to(distance, std::abs(std::max(call.zone.begin, run.from) - wanted_.from));
    add_to(distance, std::abs(std::min(call.zone.end, run.to) - wanted_.to));
    if (best && distance >= distance_) return;
    best = call;
    distance_ = distance;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  Range wanted_;
  std::optional<LabelId> label_;
  Nanos distance_ = 0;
};

/// The run within the call that is under way at `time`, or else the nearest.
std::optional<TaskRun> nearest_run_in(Reader& reader, const Snapshot& snapshot, const Call& call, Nanos time) {
  const FoundZone& zone = call.zone;
  time = std::clamp(time, zone.begin, zone.end);
  const auto distance_of = [&](const TaskRun& run) {
    return std::max({run.range.from - time, time + 1 - run.range.to, Nanos{0}});
  };
  std::optional<TaskRun> nearest;
  const auto take_first = [&](const TaskRun& run) {
    // A run that only touches the zone may be of the row's previous or next task.
    const bool only_touches = run.range.from >= zone.end || run.range.to <= zone.begin;
    if (only_touches && zone.begin != zone.end) return true;
    if (!nearest || distance_of(run) < distance_of(*nearest)) nearest = run;
    return false;
  };
  visit_runs(reader, snapshot, call.track, {zone.begin, time}, WalkOrder::backwards, take_first);
  if (!nearest || distance_of(*nearest) != 0)
    visit_runs(reader, snapshot, call.track, {time + 1, zone.end}, WalkOrder::forwards, take_first);
  return nearest;
}

}  // namespace

std::optional<Call> task_call_of(Reader& reader, const Snapshot& snapshot, const Call& carried) {
  const Track& carrier = *snapshot.tracks[carried.track];
  if (carrier.kind != TrackKind::carrier) return std::nullopt;
  ClosestZone closest(reader, snapshot, {carried.zone.begin, carried.zone.end}, carried.zone.label);
  for (const Nanos reach : {Nanos{0}, kGreatestCopySkew}) {
    // A copy of length 0 may touch two runs.
    visit_row(reader, carrier, 0, closest.probe(0), WalkOrder::forwards,
              [&](const NodeRef& ref, const ZoneLeaf& leaf, const Zone& zone) {
                const FoundZone run = follow_zone(reader, carrier, ref, 0, zone);
                if (run.begin > carried.zone.begin || run.end < carried.zone.end) return true;
                if (const TrackIndex task = task_of_run(reader, snapshot, carrier, ref, leaf, zone); task != kNoTrack)
                  closest.search(task, carried.zone.depth, {run.begin, run.end}, reach);
                return true;
              });
    if (closest.best) break;
  }
  return closest.best;
}

std::optional<Call> carried_call_of(Reader& reader, const Snapshot& snapshot, const Call& in_task, Nanos time) {
  const std::optional<TaskRun> run = nearest_run_in(reader, snapshot, in_task, time);
  const TrackIndex carrier = run ? carrier_of(snapshot, run->thread) : kNoTrack;
  if (carrier == kNoTrack) return std::nullopt;
  const FoundZone& zone = in_task.zone;
  const Range wanted{std::max(zone.begin, run->range.from), std::min(zone.end, run->range.to)};
  for (uint32_t depth = std::min(zone.depth + 1, snapshot.tracks[carrier]->depth); depth-- != 0;) {
    const bool is_own = depth == zone.depth;
    ClosestZone closest(reader, snapshot, wanted, is_own ? std::optional(zone.label) : std::nullopt);
    closest.search(carrier, depth, {}, 0);
    if (!closest.best && is_own) closest.search(carrier, depth, {}, kGreatestCopySkew);
    if (closest.best) return closest.best;
  }
  return std::nullopt;
}

TrackIndex carrier_at(Reader& reader, const Snapshot& snapshot, TrackIndex task_track, Nanos time) {
  const std::optional<TaskRun> run = run_of_task_at(reader, snapshot, task_track, time);
  return run ? carrier_of(snapshot, run->thread) : kNoTrack;
}

}  // namespace kymo::analysis
