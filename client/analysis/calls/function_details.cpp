#include "client/analysis/calls/function_details.hpp"

#include <cmath>

#include "client/analysis/zones/frame_report.hpp"
#include "client/analysis/zones/periods.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// The frames of the track's own process are preferred.
std::optional<uint64_t> frame_number_at(Reader& reader, const Snapshot& snapshot, const Track& track, Nanos time) {
  const std::vector<SeriesIndex> all = frame_series(snapshot);
  if (all.empty()) return std::nullopt;
  const auto own =
      std::ranges::find_if(all, [&](SeriesIndex each) { return snapshot.series[each]->process == track.process; });
  const std::optional<Frame> frame = frame_at(reader, *snapshot.series[own != all.end() ? *own : all[0]], time);
  return frame ? std::optional(frame->number) : std::nullopt;
}

TrackIndex thread_running_task(Reader& reader, const Snapshot& snapshot, const Track& task, Nanos time) {
  if (task.kind != TrackKind::task || task.schedule == kNoTrack) return kNoTrack;
  for (const FoundZone& state : stack_at(reader, *snapshot.tracks[task.schedule], time, UINT32_MAX).zones) {
    const std::optional<TrackIndex> thread = reader.dictionary().site_of_label(state.label).track;
    if (thread && *thread < snapshot.tracks.size()) return *thread;
  }
  return kNoTrack;
}

}  // namespace

CallContext context_of_call(Reader& reader, const Snapshot& snapshot, const Call& call) {
  const Track& track = *snapshot.tracks[call.track];
  CallContext context{frame_number_at(reader, snapshot, track, call.zone.begin),
                      thread_running_task(reader, snapshot, track, call.zone.begin)};
  const std::optional<ZoneFacts> facts = zone_facts(reader, track, call.zone);
  if (!facts) return context;
  for (const ZoneDetail& detail : facts->details) {
    if (!context.attributes.empty()) context.attributes += ", ";
    context.attributes += printable(detail.spelling());
  }
  if (facts->has_more_details) context.attributes += ", …";
  return context;
}

std::optional<FunctionDetails> function_details(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                NameId name, const OnProgress& on_progress) {
  // A traced stack is that of one wait or allocation, and says nothing of how long its functions ran.
  Scope timed = scope;
  std::erase_if(timed.tracks, [&](TrackIndex each) { return snapshot.tracks[each]->kind == TrackKind::traces; });
  FunctionDetails details;
  std::optional<Call> previous;
  const auto note = [&](const Call& call, bool is_recursive) {
    if (!call.zone.unfinished)
      keep_greatest(details.slowest, call, FunctionDetails::kSlowest,
                    [](const Call& each) { return each.zone.end - each.zone.begin; });
    if (is_recursive || scope.event != 0 || snapshot.tracks[call.track]->kind == TrackKind::task) return;
    if (previous && previous->track == call.track) details.periods.add_finished(call.zone.begin - previous->zone.begin);
    previous = call;
  };
  const auto lengths = [&](int pass, const std::function<void(Nanos)>& take) {
    const OnProgress on_pass = part_of(on_progress, 1 - std::pow(0.5, pass), 1 - std::pow(0.5, pass + 1));
    return visit_calls(reader, snapshot, timed, name, on_pass,
                       [&](TrackIndex track_index, const FoundZone& zone, bool is_recursive) {
                         if (!zone.unfinished) take(zone.end - zone.begin);
                         if (pass == 0) note({track_index, zone}, is_recursive);
                       });
  };
  std::optional<Distribution> distribution = distribution_of(lengths);
  if (!distribution) return std::nullopt;
  const std::optional<NameRow> in_tasks = periods_in_tasks(reader, snapshot, scope, name, part_of(on_progress, 1, 1));
  if (!in_tasks) return std::nullopt;
  details.periods.merge(*in_tasks);
  details.lengths = std::move(*distribution);
  for (const Call& call : details.slowest) details.contexts.push_back(context_of_call(reader, snapshot, call));
  return details;
}

}  // namespace kymo::analysis
