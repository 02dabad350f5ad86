#include "client/analysis/waits/task_runs.hpp"

namespace kymo::analysis {
namespace {

/// The number of a run's zone. A carrier has no other details, so they are in the order of the runs.
std::optional<int64_t> number_of_run(Reader& reader, const Track& carrier, const NodeRef& ref, const ZoneLeaf& leaf,
                                     const Zone& run) {
  const auto index = static_cast<uint32_t>(&run - leaf.rows[0].data());
  const auto detail = std::partition_point(leaf.details.begin(), leaf.details.end(),
                                           [&](const ZoneDetail& each) { return each.index < index; });
  if (detail != leaf.details.end() && detail->index == index) return detail->number;
  if (!run.inherited && !run.continues) return std::nullopt;
  const std::optional<ZoneFacts> facts = zone_facts(reader, carrier, follow_zone(reader, carrier, ref, 0, run));
  return facts && !facts->details.empty() ? std::optional(facts->details[0].number) : std::nullopt;
}

}  // namespace

TrackIndex thread_of_run(const Snapshot& snapshot, const Dictionary& dictionary, LabelId label) {
  const TrackIndex thread = dictionary.site_of_label(label).track.value_or(kNoTrack);
  return thread < snapshot.tracks.size() && snapshot.tracks[thread]->kind == TrackKind::zones ? thread : kNoTrack;
}

TrackIndex task_of_run(Reader& reader, const Snapshot& snapshot, const Track& carrier, const NodeRef& ref,
                       const ZoneLeaf& leaf, const Zone& run) {
  if (const std::optional<int64_t> number = number_of_run(reader, carrier, ref, leaf, run))
    return task_row_numbered(snapshot, carrier.stream, *number);

  // Release 0.1.0 stored no number, so the row is the one of that name which ran on this thread at the time.
  const Range part = part_in_leaf(ref, run);
  const Nanos middle = part.from + (part.to - part.from) / 2;
  const std::string& name = reader.dictionary().text(reader.dictionary().label(run.label).name);
  for (const TrackIndex row : task_rows_named(snapshot, carrier.stream, name)) {
    const std::optional<TaskRun> found = run_of_task_at(reader, snapshot, row, middle);
    if (found && found->thread == carrier.subject && (found->range.to > middle || part.from == part.to)) return row;
  }
  return kNoTrack;
}

void visit_runs(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range, WalkOrder order,
                const std::function<bool(const TaskRun&)>& visit) {
  const Track* states = task_states_of(snapshot, *snapshot.tracks[task]);
  if (states == nullptr) return;
  const Dictionary& dictionary = reader.dictionary();
  bool is_first = true;
  visit_row(reader, *states, 0, range, order, [&](const NodeRef& ref, const ZoneLeaf&, const Zone& zone) {
    const bool is_repeated = !std::exchange(is_first, false) &&  //
                             (order == WalkOrder::forwards ? zone.inherited : zone.continues);
    if (is_repeated || dictionary.state_of(zone.label) != RunState::running) return true;
    const FoundZone whole = follow_zone(reader, *states, ref, 0, zone);
    return visit({task, thread_of_run(snapshot, dictionary, zone.label), {whole.begin, whole.end}});
  });
}

std::optional<TaskRun> run_of_task_at(Reader& reader, const Snapshot& snapshot, TrackIndex task, Nanos time) {
  std::optional<TaskRun> found;
  visit_runs(reader, snapshot, task, {time, time}, WalkOrder::backwards, [&](const TaskRun& run) {
    found = run;
    return false;
  });
  return found;
}

std::optional<TaskRun> last_run_on(Reader& reader, const Snapshot& snapshot, TrackIndex thread, Range range) {
  const TrackIndex carrier_index = carrier_of(snapshot, thread);
  if (carrier_index == kNoTrack) return std::nullopt;
  const Track& carrier = *snapshot.tracks[carrier_index];
  std::optional<TaskRun> found;
  visit_row(reader, carrier, 0, range, WalkOrder::backwards,
            [&](const NodeRef& ref, const ZoneLeaf& leaf, const Zone& zone) {
              if (zone.begin >= range.to) return true;
              const FoundZone whole = follow_zone(reader, carrier, ref, 0, zone);
              if (whole.end > range.from)
                found = {task_of_run(reader, snapshot, carrier, ref, leaf, zone), thread, {whole.begin, whole.end}};
              return false;
            });
  return found;
}

}  // namespace kymo::analysis
