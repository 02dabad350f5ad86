#include "client/viewer/timeline/parts/level_fitter.hpp"

#include <cmath>

#include "client/viewer/timeline/columns/columns.hpp"

namespace kymo::viewer {
namespace {

/// A picture of this many columns is enough to tell the levels, and needs few of the index's nodes.
constexpr int kMeasuredColumns = 32;

std::vector<ZoneColumn> coarse_columns(Reader& reader, const Track& track, Range range, uint32_t first_depth,
                                       uint32_t end_depth) {
  TimeView view;
  view.resize(kMeasuredColumns);
  view.show(range, 0);
  return zone_columns(reader, track, view, first_depth, end_depth);
}

/// The depth of the deepest stack in the range, or `least` if that is more.
uint32_t depth_in(Reader& reader, const Track& track, Range range, uint32_t least) {
  const uint32_t most = std::min(track.depth, kMaxDrawnDepth);
  if (least >= most) return least;
  const std::vector<ZoneColumn> cells = coarse_columns(reader, track, range, least, most);
  const auto last =
      std::find_if(cells.rbegin(), cells.rend(), [](const ZoneColumn& cell) { return cell.label != kNoLabel; });
  return least + static_cast<uint32_t>((cells.rend() - last + kMeasuredColumns - 1) / kMeasuredColumns);
}

/// The last of the outer levels in which nearly all of the track's stacks have the same function.
uint32_t common_root_of(Reader& reader, const Track& track) {
  constexpr uint32_t kDeepestRoot = 24;
  constexpr float kCommonShare = 0.85F;
  if (track.roots.empty()) return 0;
  const uint32_t depth = std::min(track.depth, kDeepestRoot);
  const std::vector<ZoneColumn> cells =
      coarse_columns(reader, track, {track.roots.front().begin, track.roots.back().end + 1}, 0, depth);
  float all = 0;
  uint32_t level = 0;
  for (; level < depth; ++level) {
    std::map<NameId, float> times;
    float most = 0;
    for (const ZoneColumn& cell : std::span(cells).subspan(size_t{level} * kMeasuredColumns, kMeasuredColumns)) {
      if (cell.label != kNoLabel) most = std::max(most, times[reader.dictionary().label(cell.label).name] += cell.busy);
      all += level == 0 ? cell.busy : 0;
    }
    if (most == 0 || most < kCommonShare * all) break;
  }
  // Where all stacks are alike, their innermost functions still get rows.
  constexpr uint32_t kLeastRows = 3;
  return std::min(std::max(level, 1U) - 1, track.depth - std::min(track.depth, kLeastRows));
}

}  // namespace

void LevelFitter::set_view(const TimeView& view, bool is_following, bool is_exact) {
  const Range before = view_.range();
  const bool has_zoomed = std::abs(view.scale() * view.width() / (view_.scale() * view_.width()) - 1) > 1e-6;
  const bool has_jumped = !view.range().overlaps(before.from, before.to);
  if (view != view_ && (is_exact || (!is_following && (has_zoomed || has_jumped)))) fitted_.clear();
  view_ = view;
}

bool LevelFitter::fit(Reader& reader, const Snapshot& snapshot, std::span<const PlacedTrack> tracks) {
  bool has_changed = false;
  for (const PlacedTrack& placed : tracks) {
    if (placed.id.kind != DisplayKind::zones || placed.form == Form::heat) continue;
    const Track& track = *snapshot.tracks[placed.id.track_index()];
    const bool is_sampled = track.kind == TrackKind::samples;
    if (track.depth <= 1 || (placed.form == Form::compact && !is_sampled)) continue;

    const uint64_t misses = reader.misses();
    const bool is_fitted = fitted_.contains(placed.id.index);
    Levels levels = is_fitted ? levels_.at(placed.id.index) : Levels();
    // The first few samples of a live track say little about its root.
    constexpr uint64_t kTellingSamples = 1000;
    if (is_sampled && (!is_fitted || track.samples < kTellingSamples)) levels.root = common_root_of(reader, track);
    if (placed.form == Form::rows) levels.depth = depth_in(reader, track, view_.range(), levels.depth);
    if (reader.misses() != misses) continue;
    fitted_.insert(placed.id.index);
    levels_[placed.id.index] = levels;
    has_changed |= levels != placed.levels;
  }
  return has_changed;
}

}  // namespace kymo::viewer
