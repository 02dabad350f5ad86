// All of a capture's events in one order. There is no list of them: a page is merged from the tracks, so its cost does
// not depend on where it is.
#pragma once

#include <tuple>

#include "client/analysis/search/pattern.hpp"
#include "client/analysis/zones/zone_lookup.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// By time, then by track, and then in the order of writing.
struct EventPlace {
  Nanos time = kStartOfTime;
  uint64_t track = 0;  // a series' index, or after all of those a thread's
  uint64_t leaf = 0;   // what the track's earlier leaves count, which stays when a live leaf is written
  uint32_t serial = 0;

  [[nodiscard]] auto order() const { return std::tuple(time, track, leaf, serial); }
  bool operator<(const EventPlace& other) const { return order() < other.order(); }
  bool operator==(const EventPlace&) const = default;
};

/// A zone, at its begin, or a point of a series.
struct Event {
  EventPlace place;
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
  /// Unless it is empty, only the messages that have it are listed.
  Pattern text;

  bool operator==(const EventFilter&) const = default;
};

/// The `most` events from `from` on, or the last so many before it, in order. The reader must wait. After a
/// cancellation some are missing.
std::vector<Event> events_near(Reader& reader, const Snapshot& snapshot, const EventFilter& filter, EventPlace from,
                               bool backwards, size_t most, const OnProgress& on_progress = {});

}  // namespace kymo::analysis
