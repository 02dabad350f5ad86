#include "client/viewer/timeline/layout.hpp"

#include <cmath>

#include "client/analysis/scope.hpp"

namespace kymo::viewer {
namespace {

/// Sets what does not depend on the view.
void set_look(const Snapshot& snapshot, const TrackChoices& choices, PlacedTrack& placed) {
  const TrackTraits& traits = track_traits(snapshot, placed.id);
  placed.can_collapse = placed.id.traits().can_collapse && traits.kind != TrackKind::schedule;
  if (is_in_group(snapshot, placed.id)) {
    placed.can_collapse = placed.members != 0;
    if (choices.collapses_threads && traits.has_own_zones) placed.form = Form::heat;
  } else if (placed.can_collapse && (placed.id.traits().is_chart || placed.id.kind == DisplayKind::frames)) {
    placed.is_folded = choices.is_collapsed(placed.key);
  }
  placed.wants_top = choices.is_kept(placed.key);
  placed.is_stacked = choices.stacked.contains(placed.key);
}

void set_zones_height(const Track& track, const Metrics& metrics, const TrackLevels& all_levels, PlacedTrack& placed) {
  const auto known = all_levels.find(placed.id.index);
  placed.levels = known != all_levels.end() ? known->second : Levels{0, track.depth};
  if (placed.form == Form::compact) {
    placed.padding = metrics.thin_strip;
    placed.height = 3 * metrics.thin_strip + metrics.thin_row + 1;
    return;
  }
  if (placed.form == Form::heat || track.kind == TrackKind::lock_user) placed.padding = metrics.thin_strip;
  const uint32_t depth = std::clamp(placed.levels.depth, 1U, kMaxDrawnDepth);
  placed.rows = placed.form == Form::heat ? 1 : std::min(placed.row_of(depth - 1) + 1, placed.most_rows);
  const int rows_height = placed.form == Form::heat ? 0 : static_cast<int>(placed.rows) * metrics.row;
  placed.height = std::max(rows_height, metrics.line) + 2 * placed.padding;
}

int content_height_of(const Snapshot& snapshot, const Metrics& metrics, int times, const PlacedTrack& placed) {
  switch (placed.id.kind) {
    case DisplayKind::counter:
      if (snapshot.series[placed.id.series_index()]->signal == Signal::digital) return metrics.line * times;
      return placed.is_folded ? metrics.line : metrics.chart * times;
    case DisplayKind::counter_group: return metrics.line + (placed.is_folded ? metrics.chart * times : 0);
    case DisplayKind::chart: return placed.is_folded ? metrics.line : metrics.chart * 3 / 4 * times;
    case DisplayKind::chart_family: return metrics.chart * 3 / 4 * times;
    case DisplayKind::frames: return placed.is_folded ? metrics.line : metrics.frames * times;
    case DisplayKind::lock_waits: return metrics.thin_row;
    default: return metrics.line * (placed.has_legend ? 2 : 1);
  }
}

void set_height(const Snapshot& snapshot, const TrackChoices& choices, const Metrics& metrics,
                const TrackLevels& levels, PlacedTrack& placed) {
  const DisplayKind kind = placed.id.kind;
  placed.padding = metrics.padding;
  if (kind == DisplayKind::zones)
    return set_zones_height(*snapshot.tracks[placed.id.track_index()], metrics, levels, placed);
  const bool is_heading = placed.id.traits().is_header || kind == DisplayKind::pool ||
                          (kind == DisplayKind::counter_group && !placed.is_folded);
  if (is_heading) placed.padding = metrics.thin_strip / 2;
  if (kind == DisplayKind::machine) placed.padding = metrics.padding * 2 / 3;
  if (kind == DisplayKind::lock_waits) placed.padding = metrics.thin_strip;
  placed.height =
      content_height_of(snapshot, metrics, choices.enlarged.contains(placed.key) ? 4 : 1, placed) + 2 * placed.padding;
}

/// The frames go first, unless several processes have some, or the user has moved them.
PlacedTrack* frames_for_top(const TrackChoices& choices, std::vector<PlacedTrack>& tracks) {
  PlacedTrack* first = nullptr;
  for (PlacedTrack& placed : tracks) {
    if (placed.id.kind != DisplayKind::frames) continue;
    if (placed.wants_top || (first != nullptr && first->process != placed.process)) return nullptr;
    if (first == nullptr) first = &placed;
  }
  const bool is_moved = first != nullptr && std::ranges::any_of(choices.moves, [&](const TrackChoices::Move& move) {
                          return move.track == first->key || (move.beside == first->key && !move.goes_after);
                        });
  return choices.keeps_frames_on_top && !is_moved ? first : nullptr;
}

/// Cuts a thread's deepest rows off if need be. Returns false if it cannot be made to fit.
bool squeeze(const Metrics& metrics, int room, PlacedTrack& placed) {
  if (placed.height <= room) return true;
  const int rows = (room - 2 * placed.padding) / metrics.row;
  if (placed.rows == 1 || rows * metrics.row < metrics.line) return false;
  placed.rows = static_cast<uint32_t>(rows);
  placed.height = rows * metrics.row + 2 * placed.padding;
  return true;
}

int scaled(int pixels, float scale) {
  return static_cast<int>(std::lround(static_cast<float>(pixels) * scale));
}

}  // namespace

Metrics::Metrics(float scale, int zone_row)
    : line(scaled(TrackChoices::kRow, scale)),
      row(scaled(zone_row, scale)),
      padding(scaled(6, scale)),
      frames(scaled(44, scale)),
      chart(scaled(44, scale)),
      least_label(scaled(26, scale)),
      tick_spacing(scaled(120, scale)),
      thin_strip(scaled(2, scale)),
      thin_row(scaled(14, scale)) {}

Layout::Layout(const ListSource& source, const Metrics& sizes, int room, const TrackLevels& levels)
    : metrics(sizes), shows_arrows(source.choices.shows_arrows) {
  const TrackChoices& choices = source.choices;
  if (choices.context.has_core()) core = choices.context.core;
  if (choices.context.kind == Context::Kind::unknown) {
    Scope scope;
    narrow_to_unknown(source.snapshot, source.dictionary, *core, scope);
    context_end = scope.range.to;
  }

  TrackList list = list_tracks(source);
  left_out = list.left_out;
  tracks.reserve(list.tracks.size());
  for (ListedTrack& listed : list.tracks)
    set_look(source.snapshot, choices, tracks.emplace_back(PlacedTrack{std::move(listed)}));
  if (PlacedTrack* frames = frames_for_top(choices, tracks)) frames->wants_top = true;
  std::stable_partition(tracks.begin(), tracks.end(), [](const PlacedTrack& placed) { return placed.wants_top; });
  for (size_t index = 0; index < tracks.size(); ++index) {
    const bool ends_run = index + 1 == tracks.size() || tracks[index + 1].id.kind != DisplayKind::function;
    tracks[index].has_legend = tracks[index].id.kind == DisplayKind::function && ends_run;
  }
  place(source.snapshot, choices, room, levels);
}

void Layout::place(const Snapshot& snapshot, const TrackChoices& choices, int room, const TrackLevels& levels) {
  int64_t whole_height = 0;
  for (size_t index = 0; index < tracks.size(); ++index) {
    set_height(snapshot, choices, metrics, levels, tracks[index]);
    // Pixel positions are ints, so tracks that could overflow them are left out.
    if ((whole_height += tracks[index].height) <= INT32_MAX / 2) continue;
    left_out += tracks.size() - index;
    tracks.resize(index);
  }
  height = kept_height = 0;
  for (PlacedTrack& placed : tracks) {
    // The frames are set off from the rest only if that scrolls.
    const bool is_wanted = placed.wants_top && (whole_height > room || choices.is_kept(placed.key));
    placed.top = height;
    placed.is_kept = is_wanted && kept_height == height && squeeze(metrics, room * 2 / 3 - height, placed);
    height += placed.height;
    if (placed.is_kept) kept_height = height;
  }
}

int Layout::row_height(const PlacedTrack& placed) const {
  if (placed.id.kind == DisplayKind::zones && placed.form == Form::rows) return metrics.row - 1;
  return placed.height - (placed.form == Form::compact ? placed.padding + 1 : 2 * placed.padding);
}

std::span<const PlacedTrack> Layout::between(int top, int bottom) const {
  const auto first = std::partition_point(tracks.begin(), tracks.end(),
                                          [&](const PlacedTrack& placed) { return placed.top + placed.height <= top; });
  return {first,
          std::partition_point(first, tracks.end(), [&](const PlacedTrack& placed) { return placed.top < bottom; })};
}

const PlacedTrack* Layout::find(TrackId id) const {
  const auto found =
      std::find_if(tracks.begin(), tracks.end(), [&](const PlacedTrack& placed) { return placed.id == id; });
  return found != tracks.end() ? &*found : nullptr;
}

const PlacedTrack* Layout::find_drawn(TrackId id) const {
  if (const PlacedTrack* own = find(id); own != nullptr || id.kind != DisplayKind::zones) return own;
  const auto found = std::ranges::find_if(tracks, [&](const PlacedTrack& placed) {
    return placed.role != ThreadRole::none && std::ranges::count(placed.sources, id.track_index()) != 0;
  });
  return found != tracks.end() ? &*found : nullptr;
}

}  // namespace kymo::viewer
