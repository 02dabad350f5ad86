// Says which thread a row of a table is about. Names alone do not, since a pool's threads usually share one.
#pragma once

#include <map>
#include <optional>

#include "client/capture/model/snapshot.hpp"
#include "client/namespaces.hpp"

namespace kymo::analysis {

struct ThreadIds {
  // Unset where there is no such id: a task has no tid, and an imported file may have neither.
  std::optional<uint32_t> pid;
  std::optional<uint32_t> tid;
  /// What goes after the thread's name: " (tid 12)". It has the pid too if the capture has several processes, and the
  /// process's position among those with that pid if there are more, and the machine if there are several.
  std::string suffix;
  std::string machine;  // its name, if the capture has several
};

ThreadIds ids_of(const Snapshot& snapshot, const Track& track);

/// "worker (tid 12)", or with its process's detail, "cc1 · parser.c (pid 12, tid 12)". It is not yet safe to print.
std::string thread_title(const Snapshot& snapshot, const Track& track);

/// Gives all tracks of one thread the same index, so that a thread has one row for each name: its samples and its
/// traced stacks, its overlapping zones, or the rows of the tasks of one name.
class FirstTracks {
 public:
  explicit FirstTracks(const Snapshot& snapshot) : snapshot_(snapshot) {}

  /// The first track of the same thread that was passed to this function.
  TrackIndex first_track_of(TrackIndex track);

 private:
  struct Key {
    ProcessIndex process = kNoProcess;
    std::string_view name;
    TrackIndex schedule = kNoTrack;
    uint32_t stream = UINT32_MAX;
    uint32_t id = UINT32_MAX;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the implied "!= 0"
  };

  const Snapshot& snapshot_;
  std::map<Key, TrackIndex> first_tracks_;
};

}  // namespace kymo::analysis
