// Which tracks are shown, and in what order.
#pragma once

#include <functional>

#include "client/capture/model/snapshot.hpp"
#include "client/viewer/timeline/track_choices.hpp"

namespace kymo::viewer {

struct ListedTrack {
  TrackId id;
  TrackKey key;
  std::vector<SeriesIndex> notes;  // the series that are drawn over a thread or a core, or as a process's heat

  // In a group.
  bool is_member = false;
  bool is_folded = false;
  uint32_t members = 0;
};

struct TrackList {
  std::vector<ListedTrack> tracks;
  size_t left_out = 0;  // by the choices
};

TrackList list_tracks(const Snapshot& snapshot, Dictionary& dictionary, const TrackChoices& choices,
                      const std::function<bool(TrackId)>& is_active);

/// A folded group of tasks or spans still has so many rows.
constexpr uint32_t kFoldedLanes = 4;

/// Its process, or kNoProcess for the system. A function's row has none when the program has several processes.
std::optional<ProcessIndex> process_of(const Snapshot& snapshot, TrackId id);
/// Safe to print.
std::string track_title(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id);

}  // namespace kymo::viewer
