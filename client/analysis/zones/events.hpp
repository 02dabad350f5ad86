// Lists all of a capture's events in one order, a page at a time. A page is merged from all tracks, nearest node first,
// and a position in the list is an event and not a row number. So a page costs the same anywhere, and the whole list is
// never sorted or stored.
#pragma once

#include <tuple>

#include "client/analysis/search/pattern.hpp"
#include "client/analysis/zones/zone_lookup.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// An event's position in the list: by time, then by track, and then in the order of writing.
struct EventPosition {
  Nanos time = kStartOfTime;
  uint64_t track = 0;  // a series' index, or 2^32 plus a track's index
  uint64_t leaf = 0;   // the count in the track's earlier leaves, which is stable when a live leaf is written
  uint32_t serial = 0;

  [[nodiscard]] auto order() const { return std::tuple(time, track, leaf, serial); }
  bool operator<(const EventPosition& other) const { return order() < other.order(); }
  bool operator==(const EventPosition&) const = default;
};

/// A zone, at its begin, or a point of a series.
struct Event {
  EventPosition position;
  TrackIndex track{0};
  std::optional<FoundZone> zone;
  SeriesIndex series{0};
  Point point;
};

struct EventFilter {
  bool zones = true;
  bool frames = true;
  bool counters = true;
  bool messages = true;
  /// Unless the pattern is empty, only the messages that match it are listed.
  Pattern text;

  bool operator==(const EventFilter&) const = default;
};

/// Up to `most` events from `from` on, or with `backwards` the last ones before `from`, in order. The reader must be
/// blocking. After a cancellation some events are missing.
std::vector<Event> events_near(Reader& reader, const Snapshot& snapshot, const EventFilter& filter, EventPosition from,
                               bool backwards, size_t most, const OnProgress& on_progress = {});

}  // namespace kymo::analysis
