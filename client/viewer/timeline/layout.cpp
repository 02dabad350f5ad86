#include "client/viewer/timeline/layout.hpp"

#include <cmath>

#include "client/analysis/scope.hpp"

namespace kymo {
namespace {

void set_height(const Snapshot& snapshot, const TrackChoices& choices, const Metrics& metrics, Track& track) {
  const TrackKind kind = track.id.kind;
  const bool is_schedule = kind == TrackKind::thread && snapshot.threads[track.id.place]->role == Role::schedule;
  track.can_collapse =
      is_header(kind) || is_chart(kind) || kind == TrackKind::frames || (kind == TrackKind::thread && !is_schedule);
  track.collapsed = is_schedule || (track.can_collapse && choices.is_collapsed(track.key));
  if (track.key.kind == TrackKind::group) {
    track.can_collapse = track.members != 0;
    track.collapsed = choices.collapses_threads && snapshot.threads[track.id.place]->role == Role::task;
  }
  track.height = metrics.line * (track.has_legend ? 2 : 1);
  const int times = choices.enlarged.contains(track.key) ? 4 : 1;
  if (kind == TrackKind::counter && snapshot.series[track.id.place]->signal == Signal::digital) {
    track.height *= times;
  } else if (kind == TrackKind::family || (kind == TrackKind::chart && !track.collapsed)) {
    track.height = metrics.chart * 3 / 4 * times;
  } else if (kind == TrackKind::thread && !track.collapsed) {
    track.rows = std::clamp(snapshot.threads[track.id.place]->depth, 1U, kMaxDrawnDepth);
    track.height = std::max(static_cast<int>(track.rows) * metrics.row, metrics.line);
  } else if ((kind == TrackKind::frames || kind == TrackKind::counter) && !track.collapsed) {
    track.height = (kind == TrackKind::frames ? metrics.frames : metrics.chart) * times;
  }
  track.height += 2 * metrics.padding;
}

/// Cuts a thread's deepest rows off if need be. Returns false if it cannot be made to fit.
bool squeeze(const Metrics& metrics, int room, Track& track) {
  if (track.height <= room) return true;
  const int rows = (room - 2 * metrics.padding) / metrics.row;
  if (track.rows == 1 || rows * metrics.row < metrics.line) return false;
  track.rows = static_cast<uint32_t>(rows);
  track.height = rows * metrics.row + 2 * metrics.padding;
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
  for (size_t place = 0; place < entries.size(); ++place) {
    // Places in the plot are ints.
    if (height > INT32_MAX / 2) {
      left_out += entries.size() - place;
      break;
    }
    ListedTrack& entry = entries[place];
    const bool ends_run = place + 1 == entries.size() || entries[place + 1].id.kind != entry.id.kind;
    const bool may_be_kept = wants_top(entry) && kept_height == height;
    Track& track = tracks.emplace_back(Track{.id = entry.id,
                                             .top = height,
                                             .has_legend = entry.id.kind == TrackKind::function && ends_run,
                                             .notes = std::move(entry.notes),
                                             .key = std::move(entry.key),
                                             .is_member = entry.is_member,
                                             .is_folded = entry.is_folded,
                                             .members = entry.members});
    set_height(snapshot, choices, metrics, track);
    track.is_kept = may_be_kept && squeeze(metrics, room * 2 / 3 - height, track);
    height += track.height;
    if (track.is_kept) kept_height = height;
  }
}

std::span<const Track> Layout::between(int top, int bottom) const {
  const auto first = std::partition_point(tracks.begin(), tracks.end(),
                                          [&](const Track& track) { return track.top + track.height <= top; });
  return {first, std::partition_point(first, tracks.end(), [&](const Track& track) { return track.top < bottom; })};
}

const Track* Layout::find(TrackId id) const {
  const auto found = std::find_if(tracks.begin(), tracks.end(), [&](const Track& track) { return track.id == id; });
  return found != tracks.end() ? &*found : nullptr;
}

const Track* Layout::first_of(TrackKind kind) const {
  const auto found =
      std::find_if(tracks.begin(), tracks.end(), [&](const Track& track) { return track.id.kind == kind; });
  return found != tracks.end() ? &*found : nullptr;
}

}  // namespace kymo
