// Which tracks are shown, in what order and groups, and how far each is folded.
#pragma once

#include <functional>

#include "client/viewer/timeline/listing/activity.hpp"
#include "client/viewer/timeline/track_choices.hpp"

namespace kymo::viewer {

/// How a track of zones is drawn.
enum class Form : uint8_t {
  rows,     // one row for each level
  compact,  // one row with the innermost zones, under thin strips for the outermost zone and the parent
  heat,     // how busy it is
};

/// A thread has a group of tracks. Its first is the `thread`, which has the name and the schedule.
enum class ThreadRole : uint8_t { none, thread, part };

struct ListedTrack {
  TrackId id;
  TrackKey key;
  std::optional<ProcessIndex> process;  // kNoProcess for the system, and none for what spans processes
  std::string title;                    // if it is not the key's name
  std::string label;                    // what tells it from the rest of its group, if that is less than its title
  std::string tag;                      // such as "20 threads"
  uint32_t indent = 0;
  ThreadRole role = ThreadRole::none;
  bool is_member = false;  // a further row of a lock, a state, or the tasks or spans of one name
  uint32_t members = 0;    // the number of those, if some can be folded away

  Form form = Form::rows;
  uint32_t most_rows = UINT32_MAX;
  bool is_folded = false;          // a click on its name shows more
  bool is_folded_by_user = false;  // TrackChoices::toggled folds it
  bool starts_folded = false;      // because of what it holds; TrackChoices::opened overrides that

  std::vector<SeriesIndex> notes;  // the series that are drawn over a thread or a core, or as a process's heat
  /// What a compact thread draws, in order of precedence; the tracks in a row of lock waits; or a pool's threads.
  std::vector<TrackIndex> sources;
  std::vector<TrackIndex> locks;      // a thread's rows under its locks
  std::vector<SeriesIndex> counters;  // of a group, at any depth
  std::vector<TrackKey> part_keys;    // of a thread's other tracks
  MachineIndex machine = kNoMachine;  // set if the capture has several, unless the track spans them
};

/// All that a list is made from. `is_active` is empty, or says which tracks have anything in view.
struct ListSource {
  const Snapshot& snapshot;
  Dictionary& dictionary;
  const TrackChoices& choices;
  const Activity& activity;
  std::function<bool(TrackId)> is_active;
};

struct TrackList {
  std::vector<ListedTrack> tracks;
  size_t left_out = 0;  // how many tracks are hidden or filtered out
};

TrackList list_tracks(const ListSource& source);

/// The outermost folded track that hides `track`, if any.
std::optional<ListedTrack> fold_over(const ListSource& source, TrackIndex track);

/// Folds the track if it is unfolded, and the other way round.
void toggle_fold(const ListedTrack& track, TrackChoices& choices);

/// The number of rows that a folded group of tasks or spans still shows.
constexpr uint32_t kFoldedRows = 4;

/// Equal for all the tracks of one thread.
using ThreadIdentity = std::tuple<ProcessIndex, uint32_t, TrackIndex>;
ThreadIdentity thread_identity(const Snapshot& snapshot, TrackIndex track_index);

/// The traits of the capture's track that `id` shows. If it shows none, they are those of an unknown kind.
const TrackTraits& track_traits(const Snapshot& snapshot, TrackId id);
/// Whether the track is the head or a member of a lock, a state, or the tasks or spans of one name.
bool is_in_group(const Snapshot& snapshot, TrackId id);
/// The title of a track that is not a heading of others, or of a process. It is safe to print.
std::string track_title(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id);

}  // namespace kymo::viewer
