// Where the tracks are. A `top` here counts pixels from the top of the first track, whatever is scrolled.
#pragma once

#include <span>

#include "client/viewer/timeline/track_list.hpp"

namespace kymo::viewer {

/// Sizes in pixels, for a monitor's scale.
struct Metrics {
  /// `zone_row` is before the scale.
  explicit Metrics(float scale = 1, int zone_row = TrackChoices::kRow);

  int line;     // of text
  int row;      // one depth of zones, with the gap under it
  int padding;  // above and below a track's contents
  int frames;
  int chart;
  int least_label;  // the narrowest zone that gets its name
  int tick_spacing;

  bool operator==(const Metrics&) const = default;
};

struct PlacedTrack {
  TrackId id;
  int top = 0;
  int height = 0;
  uint32_t rows = 1;  // how many rows of zones are drawn
  bool can_collapse = false;
  bool collapsed = false;
  bool is_kept = false;  // kept on top, so it does not scroll
  bool has_legend = false;
  std::vector<SeriesIndex> notes;  // as in ListedTrack
  TrackKey key;
  // The track's part in a group, as in ListedTrack.
  bool is_member = false;
  bool is_folded = false;
  uint32_t members = 0;
};

struct Layout {
  Layout() = default;
  /// Tracks that are kept on top may take two thirds of `room`, the plot's height. Any more scroll with the rest.
  Layout(const Snapshot& snapshot, Dictionary& dictionary, const Metrics& sizes, const TrackChoices& choices, int room,
         const std::function<bool(TrackId)>& is_active = {});

  /// The tracks that have a part from `top` up to `bottom`.
  [[nodiscard]] std::span<const PlacedTrack> between(int top, int bottom) const;
  [[nodiscard]] const PlacedTrack* find(TrackId id) const;
  [[nodiscard]] const PlacedTrack* first_of(DisplayKind kind) const;
  [[nodiscard]] int row_top(const PlacedTrack& placed, uint32_t depth) const {
    return placed.top + metrics.padding + static_cast<int>(depth) * metrics.row;
  }

  Metrics metrics;
  std::vector<PlacedTrack> tracks;
  int height = 0;
  int kept_height = 0;
  size_t left_out = 0;  // how many tracks are hidden or filtered out
  bool shows_arrows = true;
  // From the chosen context: zones fade where they ran on a core other than `core`, and from `context_end` on.
  std::optional<uint32_t> core;
  Nanos context_end = kEndOfTime;
};

}  // namespace kymo::viewer
