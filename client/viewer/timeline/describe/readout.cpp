#include "client/viewer/timeline/describe/readout.hpp"

#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/describe/packet_text.hpp"
#include "client/viewer/timeline/describe/schedule_description.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/shared_chart.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

void read_thread(Reader& reader, const Track& track, Nanos time, TrackReadout& readout) {
  const Dictionary& dictionary = reader.dictionary();
  const Stack stack = stack_at(reader, track, time, kMaxDrawnDepth);
  readout.hidden_depth = stack.depth - static_cast<uint32_t>(stack.zones.size());
  for (const FoundZone& zone : stack.zones) {
    readout.readings.push_back({{readout.track, zone},
                                one_line(dictionary.text(dictionary.label(zone.label).name)),
                                format_time(zone.end - zone.begin) + (zone.unfinished ? "+" : ""),
                                color_of(dictionary, zone.label)});
  }
}

/// Reads a schedule's state at `time`, or the thread that was on a core then.
void read_stretch(const ViewContext& view_context, const Track& track, Nanos time, TrackReadout& readout) {
  TimelineItem item{.track = readout.track, .stretch_track = readout.track.track_index()};
  if (track.kind == TrackKind::core) {
    item.stretch = zone_near(view_context.reader, track, 0, time, 0);
    const auto occupant =
        item.stretch ? occupant_of(view_context.snapshot, view_context.reader.dictionary(), item.stretch->label)
                     : std::nullopt;
    if (occupant) readout.readings.push_back({item, one_line(name_of(*view_context.snapshot.tracks[*occupant]))});
  } else if (const std::optional<StateAt> state = state_at(view_context.reader, track, time, 0)) {
    item.stretch = state->stretch;
    readout.readings.push_back(
        {item, state->words, format_time(state->stretch.end - state->stretch.begin), state->color});
  }
}

void read_function(const ViewContext& view_context, Nanos time, TrackReadout& readout) {
  const FunctionScan& scan = *view_context.functions->at(readout.track.function_name());
  for (const TrackIndex track_index : scan.threads_in(view_context.reader, view_context.snapshot, {time, time + 1})) {
    const Track& track = *view_context.snapshot.tracks[track_index];
    const std::optional<FoundZone> call = scan.call_in(view_context.reader, track, {time, time + 1});
    if (!call) continue;
    const bool is_running = stack_at(view_context.reader, track, time, 0).depth == call->depth + 1;
    readout.readings = {{{{DisplayKind::zones, track_index}, call}, is_running ? "running" : "in a callee"}};
    if (is_running) return;
  }
}

void read_series(Reader& reader, const Series& series, Nanos time, TrackReadout& readout) {
  const TimelineItem item{readout.track, std::nullopt, readout.track.series_index(), time};
  if (series.kind == SeriesKind::frames) {
    if (const std::optional<Frame> frame = frame_at(reader, series, time)) {
      readout.readings.push_back({item, "#" + format_count(frame->number),
                                  frame->end && !frame->is_interrupted ? format_time(*frame->end - frame->begin) : ""});
    }
  } else if (const std::optional<Point> point = point_at(reader, series, time)) {
    readout.readings.push_back({item,
                                series.signal == Signal::packets
                                    ? brief_packet(point->text)
                                    : format_value(*point, reader.dictionary().text(series.unit)),
                                ""});
  }
}

/// A compact thread is read in the first of its tracks that has a zone then.
void read_compact(const ViewContext& view_context, const PlacedTrack& placed, Nanos time, TrackReadout& readout) {
  for (const TrackIndex source : placed.sources) {
    readout.track = {DisplayKind::zones, source};
    read_thread(view_context.reader, *view_context.snapshot.tracks[source], time, readout);
    if (!readout.readings.empty()) return;
  }
}

void read_lock_waits(const ViewContext& view_context, const PlacedTrack& placed, Nanos time, TrackReadout& readout) {
  const Dictionary& dictionary = view_context.reader.dictionary();
  int most_urgent = -1;
  for (const TrackIndex source : placed.sources) {
    const std::optional<FoundZone> zone =
        zone_near(view_context.reader, *view_context.snapshot.tracks[source], 0, time, 0);
    if (!zone || urgency_of_lock_zone(dictionary, zone->label) <= most_urgent) continue;
    most_urgent = urgency_of_lock_zone(dictionary, zone->label);
    readout.track = {DisplayKind::zones, source};
    readout.readings = {{{.track = readout.track, .zone = zone, .picked_in = placed.id},
                         one_line(dictionary.text(dictionary.label(zone->label).name)),
                         format_time(zone->end - zone->begin),
                         color_of(dictionary, zone->label)}};
  }
}

void read_shared_chart(const ViewContext& view_context, const PlacedTrack& placed, Nanos time,
                       std::vector<TrackReadout>& readouts) {
  for (const ChartedCounter& counter : charted_counters(view_context, placed)) {
    TrackReadout readout{{DisplayKind::counter, counter.series}, placed.top, 0, placed.is_kept};
    read_series(view_context.reader, *view_context.snapshot.series[counter.series], time, readout);
    readout.title = one_line(track_title(view_context.snapshot, view_context.reader.dictionary(), readout.track));
    if (!readout.readings.empty()) readouts.push_back(std::move(readout));
  }
}

}  // namespace

std::vector<TrackReadout> read_tracks(const ViewContext& view_context, Nanos time, bool counters_only,
                                      bool& is_partial) {
  Reader& reader = view_context.reader;
  const Snapshot& snapshot = view_context.snapshot;
  std::vector<TrackReadout> readouts;
  const std::span<const PlacedTrack> all = view_context.layout.tracks;
  const std::span<const PlacedTrack> in_view = view_context.scrolled_tracks();
  const size_t reach = counters_only ? 0 : kTracksOutOfView;
  const auto top = static_cast<size_t>(in_view.data() - all.data());
  const size_t kept = view_context.kept_tracks().size();
  const size_t first = std::max(top - std::min(top, reach), kept);
  const size_t end = std::min(top + in_view.size() + reach, all.size());
  is_partial = first > kept || end < all.size();
  for (size_t index = kept != 0 ? 0 : first; index < end; index = index + 1 == kept ? first : index + 1) {
    const PlacedTrack& placed = all[index];
    if (is_shared_chart(placed)) read_shared_chart(view_context, placed, time, readouts);
    const bool has_values = placed.id.traits().is_chart || placed.id.kind == DisplayKind::cpu_share ||
                            (placed.id.kind == DisplayKind::messages &&
                             snapshot.series[placed.id.series_index()]->signal == Signal::packets);
    const TrackTraits& traits = track_traits(snapshot, placed.id);
    // A state is read once, in its group's head, and not again in the row of each value.
    if ((counters_only && !has_values && !traits.has_values) || (traits.has_values && traits.is_member)) continue;
    const int line = view_context.layout.metrics.line;
    TrackReadout readout{placed.id, placed.top + std::min(placed.padding, (placed.height - line) / 2), placed.rows,
                         placed.is_kept};
    readout.root = placed.levels.root;
    if (placed.form == Form::compact) {
      read_compact(view_context, placed, time, readout);
    } else if (placed.id.kind == DisplayKind::lock_waits) {
      read_lock_waits(view_context, placed, time, readout);
    } else if (placed.id.traits().has_track) {
      const Track& track = *snapshot.tracks[placed.id.track_index()];
      // A state's last value holds until the end, where its zone stops.
      const Nanos last = traits.has_values && !track.roots.empty() ? track.roots.back().end - 1 : kEndOfTime;
      track.kind == TrackKind::schedule || track.kind == TrackKind::core
          ? read_stretch(view_context, track, time, readout)
          : read_thread(reader, track, std::min(time, last), readout);
    } else if (placed.id.kind == DisplayKind::function) {
      read_function(view_context, time, readout);
    } else if (placed.id.kind == DisplayKind::frames || has_values) {
      read_series(reader, *snapshot.series[placed.id.series_index()], time, readout);
    }
    if (readout.readings.empty()) continue;
    readout.title = one_line(placed.title.empty() ? placed.key.name : placed.title);
    readouts.push_back(std::move(readout));
  }
  return readouts;
}

}  // namespace kymo::viewer
