#include "client/timeline/overview.hpp"

#include <bit>

#include "client/timeline/columns.hpp"
#include "client/timeline/strips.hpp"

namespace kymo {
namespace {

constexpr uint32_t kDepthColor = 0x8a94a6;

std::vector<const Track*> busiest_threads(const Vantage& vantage) {
  std::vector<const Track*> tracks;
  for (const Track& track : vantage.layout.tracks) {
    if (track.id.kind == TrackKind::thread) tracks.push_back(&track);
  }
  const auto end = tracks.begin() + static_cast<ptrdiff_t>(std::min(tracks.size(), Overview::kMostThreads));
  std::partial_sort(tracks.begin(), end, tracks.end(), [&](const Track* left, const Track* right) {
    return vantage.snapshot.threads[left->id.place]->zones > vantage.snapshot.threads[right->id.place]->zones;
  });
  tracks.erase(end, tracks.end());
  return tracks;
}

/// In each column, the mean depth of the thread that was deepest.
void add_depth(const Vantage& vantage, const std::vector<const Track*>& tracks, const Strip& strip, DisplayList& list) {
  const auto width = static_cast<size_t>(list.width);
  std::vector<float> depths(width);
  for (const Track* track : tracks) {
    const Thread& thread = *vantage.snapshot.threads[track->id.place];
    const std::vector<ZoneColumn> cells =
        zone_columns(vantage.reader, thread, vantage.view, 0, std::min(thread.depth, Overview::kMostLevels));
    for (size_t column = 0; column < width; ++column) {
      float depth = 0;
      for (size_t cell = column; cell < cells.size(); cell += width) depth += cells[cell].busy;
      depths[column] = std::max(depths[column], depth);
    }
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

Overview make_overview(const Vantage& vantage) {
  const int padding = vantage.layout.metrics.padding;
  Overview overview{vantage.view, {.width = vantage.view.width()}, std::nullopt, vantage.height};
  if (const Track* track = vantage.layout.first_of(TrackKind::frames)) {
    overview.frames = track->id.place;
    overview.frames_top = vantage.height / 2;
    add_frames(vantage, {track->id, overview.frames_top - padding / 2, vantage.height - overview.frames_top + padding},
               overview.list);
    overview.list.texts.clear();
  }
  const std::vector<const Track*> tracks = busiest_threads(vantage);
  add_depth(vantage, tracks, {padding, overview.frames_top - padding * 3 / 2, StripKind::bars, kDepthColor},
            overview.list);
  Track notes{.height = overview.frames_top};
  for (const Track* track : tracks) notes.notes.insert(notes.notes.end(), track->notes.begin(), track->notes.end());
  add_notes(vantage, notes, overview.list);
  return overview;
}

}  // namespace kymo
