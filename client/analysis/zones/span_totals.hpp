// Adds up spans, including those that found no row of their own.
#pragma once

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/cut_window.hpp"
#include "client/analysis/gate.hpp"

namespace kymo::analysis {

struct SpanTotals {
  std::vector<NameRow> rows;
  size_t most_at_once = 0;  // in the whole capture
};

/// Adds the spans of a track with kOverflowUnit to `row`. Such a span is indexed at its end, which may be after the
/// range.
inline bool add_overflow_spans(Reader& reader, const Snapshot& snapshot, const Scope& scope, TrackIndex track_index,
                               NameRow& row, const OnProgress& on_progress) {
  const Track& track = *snapshot.tracks[track_index];
  const Range range = clipped(scope.range, window_of(snapshot.streams[track.stream]));
  const Range measurable = scope.has_gates() ? context_of(snapshot.streams[track.stream]) : Range();
  Gates gates(reader, snapshot, track, scope, {snapshot, reader.dictionary(), scope});
  const auto add = [&](TrackIndex, const FoundZone& span, bool) {
    if (!range.overlaps(span.begin, span.end) || !gates.counts(span.begin, span.end, range)) return;
    add_to(row.inclusive, gates.time_in(std::max(span.begin, range.from), std::min(span.end, range.to)));
    if (span.unfinished || span.begin < measurable.from || span.end > measurable.to) {
      ++row.unfinished;
    } else {
      row.add_finished(gates.time_in(span.begin, span.end));
    }
  };
  return visit_calls(reader, snapshot, {{range.from, kEndOfTime}, {track_index}}, row.name, on_progress, add);
}

inline std::optional<size_t> count_most_at_once(Reader& reader, const Snapshot& snapshot,
                                                const std::vector<TrackIndex>& tracks, NameId name,
                                                const OnProgress& on_progress) {
  std::vector<Nanos> begins;
  std::vector<Nanos> ends;
  const auto add = [&](TrackIndex, const FoundZone& span, bool) {
    begins.push_back(span.begin);
    ends.push_back(span.end);
  };
  if (!visit_calls(reader, snapshot, {.tracks = tracks}, name, on_progress, add)) return std::nullopt;
  std::ranges::sort(begins);
  std::ranges::sort(ends);
  size_t most = 0;
  for (size_t begun = 0, ended = 0; begun < begins.size(); ++begun) {
    while (ended < begun && ends[ended] <= begins[begun]) ++ended;
    most = std::max(most, begun + 1 - ended);
  }
  return most;
}

/// The scope's tracks must be the span tracks of one name, and the reader must be blocking. Returns nullopt if
/// cancelled.
inline std::optional<SpanTotals> span_totals(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                             const OnProgress& on_progress) {
  const Dictionary& dictionary = reader.dictionary();
  Scope in_rows = scope;
  std::vector<TrackIndex> overflows;
  std::erase_if(in_rows.tracks, [&](TrackIndex track_index) {
    if (dictionary.text(snapshot.tracks[track_index]->unit) != kOverflowUnit) return false;
    overflows.push_back(track_index);
    return true;
  });
  const std::optional<FlatTable> flat = flat_table(reader, snapshot, in_rows, Grouping::name, on_progress);
  if (!flat) return std::nullopt;
  if (overflows.empty()) return SpanTotals{{flat->rows.begin(), flat->rows.end()}, scope.tracks.size()};

  const OnProgress at_end = part_of(on_progress, 1, 1);
  NameRow all{dictionary.find_name(snapshot.tracks[overflows[0]]->name).value_or(0)};
  for (const NameRow& row : flat->rows) all.merge(row);
  for (const TrackIndex track_index : overflows) {
    if (!add_overflow_spans(reader, snapshot, scope, track_index, all, at_end)) return std::nullopt;
  }
  const std::optional<size_t> most = count_most_at_once(reader, snapshot, scope.tracks, all.name, at_end);
  if (!most) return std::nullopt;
  return SpanTotals{all.count() != 0 ? std::vector{all} : std::vector<NameRow>(), *most};
}

}  // namespace kymo::analysis
