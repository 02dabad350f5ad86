#include "client/viewer/timeline/layout.hpp"

#include <cmath>

#include "client/analysis/scope.hpp"

namespace kymo::viewer {
namespace {

void set_height(const Snapshot& snapshot, const TrackChoices& choices, const Metrics& metrics, PlacedTrack& placed) {
  const DisplayKind kind = placed.id.kind;
  const bool is_schedule =
      kind == DisplayKind::zones && snapshot.tracks[placed.id.track_index()]->kind == TrackKind::schedule;
  placed.can_collapse = placed.id.traits().can_collapse && !is_schedule;
  placed.collapsed = is_schedule || (placed.can_collapse && choices.is_collapsed(placed.key));
  if (is_in_group(snapshot, placed.id)) {
    placed.can_collapse = placed.members != 0;
    placed.collapsed = choices.collapses_threads && snapshot.tracks[placed.id.track_index()]->kind == TrackKind::task;
  }
  placed.height = metrics.line * (placed.has_legend ? 2 : 1);
  const int times = choices.enlarged.contains(placed.key) ? 4 : 1;
  if (kind == DisplayKind::counter && snapshot.series[placed.id.series_index()]->signal == Signal::digital) {
    placed.height *= times;
  } else if (kind == DisplayKind::chart_family || (kind == DisplayKind::chart && !placed.collapsed)) {
    placed.height = metrics.chart * 3 / 4 * times;
  } else if (kind == DisplayKind::zones && !placed.collapsed) {
    placed.rows = std::clamp(snapshot.tracks[placed.id.track_index()]->depth, 1U, kMaxDrawnDepth);
    placed.height = std::max(static_cast<int>(placed.rows) * metrics.row, metrics.line);
  } else if ((kind == DisplayKind::frames || kind == DisplayKind::counter) && !placed.collapsed) {
    placed.height = (kind == DisplayKind::frames ? metrics.frames : metrics.chart) * times;
  }
  placed.height += 2 * metrics.padding;
}

/// Cuts a thread's deepest rows off if need be. Returns false if it cannot be made to fit.
bool squeeze(const Metrics& metrics, int room, PlacedTrack& placed) {
  if (placed.height <= room) return true;
  const int rows = (room - 2 * metrics.padding) / metrics.row;
  if (placed.rows == 1 || rows * metrics.row < metrics.line) return false;
  placed.rows = static_cast<uint32_t>(rows);
  placed.height = rows * metrics.row + 2 * metrics.padding;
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
      tick_spacing(scaled(120, scale)) {}

Layout::Layout(const Snapshot& snapshot, Dictionary& dictionary, const Metrics& sizes, const TrackChoices& choices,
               int room, const std::function<bool(TrackId)>& is_active)
    : metrics(sizes), shows_arrows(choices.shows_arrows) {
  if (choices.context.has_core()) core = choices.context.core;
  if (choices.context.kind == Context::Kind::unknown) {
    Scope scope;
    narrow_to_unknown(snapshot, dictionary, *core, scope);
    context_end = scope.range.to;
  }
  TrackList list = list_tracks(snapshot, dictionary, choices, is_active);
  std::vector<ListedTrack>& entries = list.tracks;
  left_out = list.left_out;
  const auto wants_top = [&](const ListedTrack& entry) { return choices.is_kept(entry.key); };
  std::stable_partition(entries.begin(), entries.end(), wants_top);

  tracks.reserve(entries.size());
  for (size_t index = 0; index < entries.size(); ++index) {
    // Pixel positions are ints, so tracks that could overflow them are left out.
    if (height > INT32_MAX / 2) {
      left_out += entries.size() - index;
      break;
    }
    ListedTrack& entry = entries[index];
    const bool ends_run = index + 1 == entries.size() || entries[index + 1].id.kind != entry.id.kind;
    const bool may_be_kept = wants_top(entry) && kept_height == height;
    PlacedTrack& placed =
        tracks.emplace_back(PlacedTrack{.id = entry.id,
                                        .top = height,
                                        .has_legend = entry.id.kind == DisplayKind::function && ends_run,
                                        .notes = std::move(entry.notes),
                                        .key = std::move(entry.key),
                                        .is_member = entry.is_member,
                                        .is_folded = entry.is_folded,
                                        .members = entry.members});
    set_height(snapshot, choices, metrics, placed);
    placed.is_kept = may_be_kept && squeeze(metrics, room * 2 / 3 - height, placed);
    height += placed.height;
    if (placed.is_kept) kept_height = height;
  }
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

const PlacedTrack* Layout::first_of(DisplayKind kind) const {
  const auto found =
      std::find_if(tracks.begin(), tracks.end(), [&](const PlacedTrack& placed) { return placed.id.kind == kind; });
  return found != tracks.end() ? &*found : nullptr;
}

}  // namespace kymo::viewer
