// Where the tracks are. A `top` here counts pixels from the top of the first track, whatever is scrolled.
#pragma once

#include <span>
#include <unordered_map>

#include "client/viewer/timeline/listing/track_list.hpp"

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
  int thin_strip;  // a compact track's band, outermost zone or parent
  int thin_row;    // just tall enough for a label

  bool operator==(const Metrics&) const = default;
};

/// Which levels of a track's stacks need rows.
struct Levels {
  uint32_t root = 0;   // the first row stands for the levels up to this one, which sampled stacks have in common
  uint32_t depth = 0;  // of the deepest stack in view

  bool operator==(const Levels&) const = default;
};

/// A track that is missing has all of its levels.
using TrackLevels = std::unordered_map<uint32_t, Levels>;

struct PlacedTrack : ListedTrack {
  int top = 0;
  int height = 0;
  int padding = 0;    // above its first row
  uint32_t rows = 1;  // how many rows of zones are drawn
  Levels levels;
  bool can_collapse = false;
  bool wants_top = false;
  bool is_kept = false;  // kept on top, so it does not scroll
  bool has_legend = false;
  bool is_stacked = false;  // of a shared chart

  /// The row that zones of this depth are in. It may be past the last.
  [[nodiscard]] uint32_t row_of(uint32_t depth) const {
    return form == Form::rows ? depth - std::min(depth, levels.root) : 0;
  }
  /// The level after the last that a compact track shows. The leaves of sampled stacks are too fleeting to read.
  [[nodiscard]] uint32_t compact_depth(const Track& track) const {
    return std::min(track.depth, track.kind == TrackKind::samples ? levels.root + 4 : 8);
  }
};

struct Layout {
  Layout() = default;
  /// Tracks that are kept on top may take two thirds of `room`, the plot's height. Any more scroll with the rest.
  Layout(const ListSource& source, const Metrics& sizes, int room, const TrackLevels& levels);

  /// Gives the tracks their heights and places again.
  void place(const Snapshot& snapshot, const TrackChoices& choices, int room, const TrackLevels& levels);

  /// The tracks that have a part from `top` up to `bottom`.
  [[nodiscard]] std::span<const PlacedTrack> between(int top, int bottom) const;
  [[nodiscard]] const PlacedTrack* find(TrackId id) const;
  /// Like `find`, but the track may also be drawn as a part of a compact thread or of a row of lock waits.
  [[nodiscard]] const PlacedTrack* find_drawn(TrackId id) const;
  [[nodiscard]] int row_top(const PlacedTrack& placed, uint32_t row) const {
    return placed.top + placed.padding + static_cast<int>(row) * metrics.row;
  }
  /// Of a track of zones: the height of each row, or of all that it draws if that is not rows.
  [[nodiscard]] int row_height(const PlacedTrack& placed) const;

  Metrics metrics;
  std::vector<PlacedTrack> tracks;
  int height = 0;
  int kept_height = 0;
  size_t left_out = 0;  // how many tracks are hidden or filtered out
  bool shows_arrows = false;
  // From the chosen context: zones fade where they ran on a core other than `core`, and from `context_end` on.
  std::optional<uint32_t> core;
  Nanos context_end = kEndOfTime;
};

}  // namespace kymo::viewer
