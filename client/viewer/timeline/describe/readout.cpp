#include "client/viewer/timeline/describe/readout.hpp"

#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/describe/packet_text.hpp"
#include "client/viewer/timeline/describe/schedule_description.hpp"
#include "client/viewer/timeline/display/palette.hpp"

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
    const bool has_values = placed.id.traits().is_chart || placed.id.kind == DisplayKind::cpu_share ||
                            (placed.id.kind == DisplayKind::messages &&
                             snapshot.series[placed.id.series_index()]->signal == Signal::packets);
    const TrackTraits& traits = track_traits(snapshot, placed.id);
    // A state is read once, in its group's head, and not again in the row of each value.
    if ((counters_only && !has_values && !traits.has_values) || (traits.has_values && traits.is_member)) continue;
    TrackReadout readout{placed.id, placed.top, placed.rows, placed.is_kept};
    if (placed.id.traits().has_track) {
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
    readout.title = one_line(track_title(snapshot, reader.dictionary(), placed.id));
    readouts.push_back(std::move(readout));
  }
  return readouts;
}

}  // namespace kymo::viewer
