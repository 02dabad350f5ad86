#include "client/viewer/timeline/display/overview.hpp"

#include <bit>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/scope.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/viewer/timeline/columns/columns.hpp"
#include "client/viewer/timeline/display/ruler.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

constexpr uint32_t kDepthColor = 0x8a94a6;

/// The tracks whose stack depth is drawn, with the most zones first.
std::vector<TrackIndex> thread_tracks(const Snapshot& snapshot) {
  std::vector<TrackIndex> tracks;
  const NameId event = usual_event(snapshot);
  for (const TrackIndex index : snapshot.tracks.indices()) {
    const Track& track = *snapshot.tracks[index];
    if (track.traits().has_call_stacks && track.kind != TrackKind::carrier && !track.traits().is_gpu &&
        track.event == event && !is_foreign(snapshot, track))
      tracks.push_back(index);
  }
  std::ranges::stable_sort(tracks, std::greater(), [&](TrackIndex index) { return snapshot.tracks[index]->zones; });
  return tracks;
}

/// Raises `depths`, which are the columns from `left` on, to the thread's mean depth in each.
void add_thread(const ViewContext& view_context, const Track& track, int left, std::span<float> depths) {
  TimeView view;
  view.resize(static_cast<int>(depths.size()));
  view.show({view_context.view.time_at(left), view_context.view.time_at(left + view.width())}, 0);
  const std::vector<ZoneColumn> cells =
      zone_columns(view_context.reader, track, view, 0, std::min(track.depth, Overview::kMostLevels));
  for (size_t column = 0; column < depths.size(); ++column) {
    float depth = 0;
    for (size_t cell = column; cell < cells.size(); cell += depths.size()) depth += cells[cell].busy;
    depths[column] = std::max(depths[column], depth);
  }
}

/// In each column, the mean depth of the thread that was deepest.
void add_depth(const ViewContext& view_context, const std::vector<TrackIndex>& tracks, const Strip& strip,
               DisplayList& list) {
  const auto width = static_cast<size_t>(list.width);
  std::vector<float> depths(width);
  size_t columns_left = Overview::kMostThreads * width;
  for (const TrackIndex index : tracks) {
    const Track& track = *view_context.snapshot.tracks[index];
    if (track.roots.empty()) continue;
    const int left = view_context.view.column_of(track.roots.front().begin).value_or(0);
    const int right = view_context.view.column_of(track.roots.back().end).value_or(list.width - 1) + 1;
    const auto count = static_cast<size_t>(std::max(right - left, 1));
    // Past the limit, a thread is still read if it would fill a blank.
    if (count > columns_left && (count > Overview::kShortThreadColumns || depths[left] != 0)) continue;
    columns_left -= std::min(count, columns_left);
    add_thread(view_context, track, left, std::span(depths).subspan(left, count));
  }
  const float deepest = *std::max_element(depths.begin(), depths.end());
  if (deepest == 0) return;
  const std::span<Texel> texels = list.add_strip(strip);
  for (size_t column = 0; column < width; ++column) {
    const auto bits = std::bit_cast<uint32_t>(depths[column] > 0 ? depths[column] / deepest : -1.0F);
    texels[column] = {bits, bits};
  }
}

}  // namespace

Overview make_overview(const ViewContext& view_context) {
  const int padding = view_context.layout.metrics.padding;
  const int line = view_context.layout.metrics.line;
  const int height = view_context.height >= 3 * line ? view_context.height - line * 3 / 4 : view_context.height;
  Overview overview{
      view_context.view, {.width = view_context.view.width(), .bottom = height}, std::nullopt, height, height};
  if (height != view_context.height)
    overview.ticks = make_ticks(view_context.view, view_context.snapshot.begin, 5 * line);
  const Snapshot& snapshot = view_context.snapshot;
  if (const std::vector<SeriesIndex> all_frames = frame_series(snapshot); !all_frames.empty()) {
    overview.frames = all_frames[0];
    overview.frames_top = height / 2;
    add_frames(view_context,
               {{{DisplayKind::frames, all_frames[0]}},
                overview.frames_top - padding / 2,
                height - overview.frames_top + padding,
                padding},
               overview.list);
    overview.list.texts.clear();
  }
  const std::vector<TrackIndex> tracks = thread_tracks(snapshot);
  add_depth(view_context, tracks, {padding, overview.frames_top - padding * 3 / 2, StripKind::bars, kDepthColor},
            overview.list);
  PlacedTrack notes{{}, 0, overview.frames_top};
  const std::span<const TrackIndex> busiest = std::span(tracks).first(std::min(tracks.size(), Overview::kMostThreads));
  for (const SeriesIndex index : snapshot.series.indices()) {
    const Series& series = *snapshot.series[index];
    if (belongs_to_thread(series.kind) && std::ranges::count(busiest, series.track) != 0) notes.notes.push_back(index);
  }
  add_notes(view_context, notes, overview.list);
  return overview;
}

}  // namespace kymo::viewer
