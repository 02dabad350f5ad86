// Which tracks there are, and where. A `top` here counts pixels from the top of the first track, whatever is scrolled.
#pragma once

#include <set>
#include <span>

#include "client/capture/snapshot.hpp"

namespace kymo {

/// Sizes in pixels, for a monitor's scale.
struct Metrics {
  explicit Metrics(float scale = 1);

  int row;      // one depth of zones, with the gap under it
  int padding;  // above and below a track's contents
  int frames;
  int chart;
  int least_label;  // the narrowest zone that gets its name
  int tick_spacing;

  bool operator==(const Metrics&) const = default;
};

enum class TrackKind : uint8_t { process, frames, messages, thread, counter };

struct TrackId {
  TrackKind kind = TrackKind::thread;
  uint32_t place = 0;  // among the snapshot's processes, threads or series

  bool operator==(const TrackId&) const = default;
  bool operator<(const TrackId& other) const { return std::pair(kind, place) < std::pair(other.kind, other.place); }
};

struct Track {
  TrackId id;
  int top = 0;
  int height = 0;
  uint32_t rows = 1;  // of a thread, that are drawn
  bool can_collapse = false;
  bool collapsed = false;
  std::vector<uint32_t> notes;  // a thread's series of overhead, gaps and problems
};

struct Layout {
  Layout() = default;
  Layout(const Snapshot& snapshot, const Dictionary& dictionary, const Metrics& sizes,
         const std::set<TrackId>& collapsed);

  /// The tracks that have a part from `top` up to `bottom`.
  [[nodiscard]] std::span<const Track> between(int top, int bottom) const;
  [[nodiscard]] const Track* find(TrackId id) const;
  [[nodiscard]] const Track* first_of(TrackKind kind) const;
  [[nodiscard]] int row_top(const Track& track, uint32_t depth) const {
    return track.top + metrics.padding + static_cast<int>(depth) * metrics.row;
  }

  Metrics metrics;
  std::vector<Track> tracks;
  int height = 0;
};

/// Safe to print.
std::string title_of(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id);

}  // namespace kymo
