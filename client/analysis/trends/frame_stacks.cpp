#include "client/analysis/trends/frame_stacks.hpp"

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/calls/function_details.hpp"
#include "client/analysis/cut_window.hpp"
#include "client/analysis/gate.hpp"
#include "client/analysis/trends/plot_grid.hpp"
#include "client/analysis/waits/queue_time.hpp"

namespace kymo::analysis {
namespace {

Nanos length_of_slowest(const StackColumn& column) {
  return column.slowest.span.to - column.slowest.span.from;
}

/// The scope's tracks of the thread that marked the first frame, if they have any zones.
std::vector<TrackIndex> tracks_marking_frames(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                              SeriesIndex frames) {
  const std::optional<Point> first =
      frames != kNoSeries ? point_after(reader, *snapshot.series[frames], kStartOfTime) : std::nullopt;
  if (!first || first->track >= snapshot.tracks.size()) return {};
  std::vector<TrackIndex> tracks = scope.is_gpu ? scope.tracks : tracks_of(snapshot, {first->track}, scope.event);
  std::erase_if(tracks, [&](TrackIndex track_index) {
    return snapshot.tracks[track_index]->depth == 0 || snapshot.tracks[track_index]->kind == TrackKind::traces ||
           std::find(scope.tracks.begin(), scope.tracks.end(), track_index) == scope.tracks.end();
  });
  return tracks;
}

class FrameStacker {
 public:
  FrameStacker(Reader& reader, const Snapshot& snapshot, Scope scope, FrameStacks& stacks)
      : reader_(reader),
        snapshot_(snapshot),
        scope_(std::move(scope)),
        gate_tracks_(snapshot, reader.dictionary(), scope_),
        stacks_(stacks) {
    for (const TrackIndex track_index : scope_.tracks) {
      const Track& track = *snapshot.tracks[track_index];
      // Further tracks of a thread have its overlapping zones, or those of its signal handlers.
      if (track.kind == TrackKind::zones && track.parent == kNoTrack && !track.is_of_handlers)
        threads_.push_back(track_index);
    }
    stacks.threads = threads_.size();
    gaps_ = gap_series_of(snapshot, threads_);
  }

  bool find_columns(uint32_t count, const OnProgress& on_progress) {
    std::vector<StackColumn>& columns = stacks_.columns;
    uint32_t last = UINT32_MAX;
    return visit_slices(reader_, snapshot_, stacks_.slicing, stacks_.time, [&](std::span<const TimeSlice> slices) {
      for (const TimeSlice& slice : slices) {
        const uint32_t index = column_in(stacks_.time, count, slice.span.from);
        if (std::exchange(last, index) != index || stacks_.slicing.frames == kNoSeries)
          columns.push_back({.span = slice.span, .slowest = slice});
        StackColumn& column = columns.back();
        column.span.to = slice.span.to;
        ++column.slices;
        column.slices_time += slice.span.to - slice.span.from;
        if (slice.span.to - slice.span.from > length_of_slowest(column)) column.slowest = slice;
      }
      return on_progress(0);
    });
  }

  bool choose_bands(size_t most_names, const OnProgress& on_progress) {
    const auto usual = self_times_in({stacks_.columns.front().span.from, stacks_.columns.back().span.to}, on_progress);
    if (!usual) return false;
    // What made one frame slow may be little in total, so a quarter of the bands is kept for the slowest frames.
    const size_t reserved = stacks_.slicing.frames != kNoSeries ? (most_names + 3) / 4 : 0;
    const auto add_usual = [&](size_t limit) {
      for (const SelfTime& each : *usual) {
        if (stacks_.bands.size() < limit && !has_band(each.name))
          stacks_.bands.push_back({StackBand::Kind::name, each.name});
      }
    };
    add_usual(most_names - reserved);
    std::vector<const StackColumn*> slowest;
    for (size_t index = 0; reserved != 0 && index < stacks_.columns.size(); ++index) {
      keep_greatest<const StackColumn*>(slowest, &stacks_.columns[index], most_names,
                                        [](const StackColumn* each) { return length_of_slowest(*each); });
    }
    for (const StackColumn* column : slowest) {
      const auto times = self_times_in(column->slowest.span, part_of(on_progress, 1, 1));
      if (!times) return false;
      const auto unlisted =
          std::find_if(times->begin(), times->end(), [&](const SelfTime& each) { return !has_band(each.name); });
      if (unlisted != times->end() && unlisted->value >= times->front().value / 4 && stacks_.bands.size() < most_names)
        stacks_.bands.push_back({StackBand::Kind::name, unlisted->name});
    }
    add_usual(most_names);
    for (const StackBand::Kind kind : {StackBand::Kind::other, StackBand::Kind::outside, StackBand::Kind::unknown})
      stacks_.bands.push_back({kind});
    return true;
  }

  bool fill(StackColumn& column, const OnProgress& on_progress) {
    const Range span = column.slowest.span;
    const auto times = self_times_in(span, on_progress);
    if (!times || !on_progress(1)) return false;
    const size_t other = stacks_.bands.size() - 3;
    column.values.resize(stacks_.bands.size());
    int64_t in_zones = 0;
    for (const SelfTime& each : *times) {
      const size_t band = std::min(band_of(each.name), other);
      add_to(column.values[band], each.value);
      add_to(in_zones, each.value);
      if (band == other && !column.greatest_other) column.greatest_other = each.name;
    }
    const auto [observed, unknown] = thread_time_in(span);
    column.values[other + 1] = scope_.function ? 0 : std::max<int64_t>(observed - in_zones, 0);
    column.values[other + 2] = unknown;
    for (size_t band = 0; band < column.values.size(); ++band) add_to(stacks_.bands[band].total, column.values[band]);
    return true;
  }

 private:
  struct SelfTime {
    NameId name;
    int64_t value;
  };

  [[nodiscard]] size_t band_of(NameId name) const {
    const auto has_name = [&](const StackBand& band) {
      return band.kind == StackBand::Kind::name && band.name == name;
    };
    return static_cast<size_t>(std::find_if(stacks_.bands.begin(), stacks_.bands.end(), has_name) -
                               stacks_.bands.begin());
  }
  [[nodiscard]] bool has_band(NameId name) const { return band_of(name) != stacks_.bands.size(); }

  /// The names that have self time in the range, greatest first.
  std::optional<std::vector<SelfTime>> self_times_in(Range range, const OnProgress& on_progress) {
    scope_.range = range;
    const std::optional<FlatTable> flat = flat_table(reader_, snapshot_, scope_, Grouping::name, on_progress);
    if (!flat) return std::nullopt;
    std::vector<SelfTime> times;
    for (const FlatRow& row : flat->rows) {
      if (row.self > 0 && !is_queue_name(reader_.dictionary(), row.name)) times.push_back({row.name, row.self});
    }
    std::stable_sort(times.begin(), times.end(),
                     [](const SelfTime& left, const SelfTime& right) { return left.value > right.value; });
    return times;
  }

  /// The threads' time in the range that the scope counts, and the time of which that is not known.
  std::pair<int64_t, int64_t> thread_time_in(Range range) {
    int64_t observed = 0;
    int64_t unknown = 0;
    for (const TrackIndex track_index : threads_) {
      const Track& track = *snapshot_.tracks[track_index];
      const Range alive = clipped(range, {track.start, std::min(track.end, snapshot_.streams[track.stream].end)});
      Gates gates(reader_, snapshot_, track, scope_, gate_tracks_);
      add_to(observed, gates.time_in(alive.from, alive.to));
      add_to(unknown, gates.unknown_in(alive.from, alive.to));
      for (const SeriesIndex series_index : gaps_) {
        if (snapshot_.series[series_index]->track != track_index) continue;
        visit_gaps(reader_, *snapshot_.series[series_index], alive, [&](Range gap) {
          const Nanos lost = gates.time_in(gap.from, gap.to);
          add_to(observed, -lost);
          add_to(unknown, lost);
        });
      }
    }
    return {observed, unknown};
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  Scope scope_;
  Gates::Tracks gate_tracks_;
  FrameStacks& stacks_;
  std::vector<TrackIndex> threads_;
  std::vector<SeriesIndex> gaps_;
};

}  // namespace

std::optional<FrameStacks> frame_stacks(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                        const StackRequest& request, const OnProgress& on_progress) {
  constexpr double kShareOfBands = 0.1;
  Scope sliced = scope_for_slices(scope);
  FrameStacks stacks{request.time, request.slicing, unit_of_sums(snapshot, reader.dictionary(), sliced)};
  if (std::vector<TrackIndex> marking = tracks_marking_frames(reader, snapshot, sliced, request.slicing.frames);
      !marking.empty()) {
    stacks.frame_thread = marking[0];
    stacks.is_of_frame_thread = request.prefers_frame_thread;
    if (stacks.is_of_frame_thread) sliced.tracks = std::move(marking);
  }
  FrameStacker stacker(reader, snapshot, std::move(sliced), stacks);
  if (!stacker.find_columns(request.columns, part_of(on_progress, 0, 0))) return std::nullopt;
  if (stacks.columns.empty()) return stacks;
  if (!stacker.choose_bands(request.most_names, part_of(on_progress, 0, kShareOfBands))) return std::nullopt;
  const double step = (1 - kShareOfBands) / static_cast<double>(stacks.columns.size());
  double done = kShareOfBands;
  for (StackColumn& column : stacks.columns) {
    if (!stacker.fill(column, part_of(on_progress, done, done + step))) return std::nullopt;
    done += step;
  }
  return stacks;
}

}  // namespace kymo::analysis
