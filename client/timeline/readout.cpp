#include "client/timeline/readout.hpp"

#include "client/analysis/function_scan.hpp"
#include "client/analysis/point_lookup.hpp"
#include "client/analysis/units.hpp"
#include "client/timeline/palette.hpp"

namespace kymo {
namespace {

void read_thread(Reader& reader, const Thread& thread, Nanos time, TrackReadout& readout) {
  const Dictionary& dictionary = reader.dictionary();
  const Stack stack = stack_at(reader, thread, time, kMaxDrawnDepth);
  readout.hidden_depth = stack.depth - static_cast<uint32_t>(stack.zones.size());
  for (const FoundZone& zone : stack.zones) {
    readout.readings.push_back({{readout.track, zone},
                                one_line(dictionary.text(dictionary.label(zone.label).name)),
                                format_time(zone.end - zone.begin) + (zone.unfinished ? "+" : ""),
                                color_of(dictionary, zone.label)});
  }
}

void read_function(const Vantage& vantage, Nanos time, TrackReadout& readout) {
  const FunctionScan& scan = *vantage.functions->at(readout.track.place);
  for (const uint32_t place : scan.threads_in(vantage.reader, vantage.snapshot, {time, time + 1})) {
    const Thread& thread = *vantage.snapshot.threads[place];
    const std::optional<FoundZone> call = scan.call_in(vantage.reader, thread, {time, time + 1});
    if (!call) continue;
    const bool is_running = stack_at(vantage.reader, thread, time, 0).depth == call->depth + 1;
    readout.readings = {{{{TrackKind::thread, place}, call}, is_running ? "running" : "in a callee"}};
    if (is_running) return;
  }
}

void read_series(Reader& reader, const Series& series, Nanos time, TrackReadout& readout) {
  const Item item{readout.track, std::nullopt, readout.track.place, time};
  if (series.kind == SeriesKind::frames) {
    if (const std::optional<Frame> frame = frame_at(reader, series, time)) {
      readout.readings.push_back({item, "#" + format_count(frame->number),
                                  frame->end && !frame->is_interrupted ? format_time(*frame->end - frame->begin) : ""});
    }
  } else if (const std::optional<Point> point = point_at(reader, series, time)) {
    readout.readings.push_back({item, format_value(*point, reader.dictionary().text(series.unit)), ""});
  }
}

}  // namespace

std::vector<TrackReadout> read_tracks(const Vantage& vantage, Nanos time, bool counters_only, bool& is_partial) {
  Reader& reader = vantage.reader;
  const Snapshot& snapshot = vantage.snapshot;
  std::vector<TrackReadout> readouts;
  size_t out_of_view = 0;
  is_partial = false;
  for (const Track& track : vantage.layout.tracks) {
    if (counters_only && track.id.kind != TrackKind::counter) continue;
    TrackReadout readout{track.id, track.top, track.rows, track.is_kept};
    if (track.id.kind == TrackKind::thread) {
      const Thread& thread = *snapshot.threads[track.id.place];
      if (thread.roots.empty() || time < thread.roots.front().begin || time >= thread.roots.back().end) continue;
      const bool is_in_view =
          track.is_kept || (track.top + track.height > vantage.scroll && track.top < vantage.scroll + vantage.height);
      if (!is_in_view && ++out_of_view > kMostThreadsOutOfView) {
        is_partial = true;
        continue;
      }
      read_thread(reader, thread, time, readout);
    } else if (track.id.kind == TrackKind::function) {
      read_function(vantage, time, readout);
    } else if (track.id.kind == TrackKind::frames || track.id.kind == TrackKind::counter) {
      read_series(reader, *snapshot.series[track.id.place], time, readout);
    }
    if (readout.readings.empty()) continue;
    readout.title = one_line(title_of(snapshot, reader.dictionary(), track.id));
    readouts.push_back(std::move(readout));
  }
  return readouts;
}

}  // namespace kymo
