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

  // For groups: whether the track is a member of one, or else whether its own group is folded and its number of
  // members.
  bool is_member = false;
  bool is_folded = false;
  uint32_t members = 0;
};

struct TrackList {
  std::vector<ListedTrack> tracks;
  size_t left_out = 0;  // how many tracks are hidden or filtered out
};

TrackList list_tracks(const Snapshot& snapshot, Dictionary& dictionary, const TrackChoices& choices,
                      const std::function<bool(TrackId)>& is_active);

/// The number of rows that a folded group of tasks or spans still shows.
constexpr uint32_t kFoldedRows = 4;

/// The traits of the capture's track that `id` shows. If it shows none, they are those of an unknown kind.
const TrackTraits& track_traits(const Snapshot& snapshot, TrackId id);
/// Whether the track is the head or a member of a group that can be folded.
bool is_in_group(const Snapshot& snapshot, TrackId id);
/// The track's process, or kNoProcess for the system. A function's row has none when the program has several processes.
std::optional<ProcessIndex> process_of(const Snapshot& snapshot, TrackId id);
/// The track's title, safe to print.
std::string track_title(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id);

}  // namespace kymo::viewer
