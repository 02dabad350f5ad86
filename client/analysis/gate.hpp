// Gates restrict a query to the time in which some track has a certain zone open. A query cuts each zone by its gates,
// leaf by leaf. This one mechanism serves states, inspectors, tasks, cores and CPU time, and its cost follows the
// number of zones in the range.
#pragma once

#include <deque>
#include <map>

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// A clock that runs only while a track has a zone of some name open. The reader must be blocking (`Reader::waits`).
class Gate {
 public:
  /// With kNoTrack, the gate never opens.
  Gate(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, NameId name)
      : reader_(reader), snapshot_(snapshot), track_index_(track_index), name_(name) {}

  /// The total time for which the gate has been open before `time`.
  Nanos time_before(Nanos time);
  Nanos time_in(Nanos from, Nanos to) { return from < to ? time_before(to) - time_before(from) : 0; }
  bool is_open(Nanos time) { return time_in(time, time + 1) != 0; }
  /// The first part of `range` in which the gate is open, or an empty range.
  Range first_opening(Range range);
  /// The track referred to by the zone that `first_opening` last found, or kNoTrack.
  [[nodiscard]] TrackIndex referred_track() const {
    return reader_.dictionary().site_of_label(label_).track.value_or(kNoTrack);
  }

 private:
  struct Opening {
    Nanos begin;
    Nanos end;
    Nanos before;
    LabelId label;
  };
  /// The gate's openings from the start of one leaf to the start of the next.
  struct Piece {
    Range range{0, 0};
    Nanos before = 0;
    std::vector<Opening> openings;
  };

  [[nodiscard]] Piece piece_at(Nanos time) const;

  Reader& reader_;
  const Snapshot& snapshot_;
  TrackIndex track_index_;
  NameId name_;
  std::map<Nanos, Piece> pieces_;  // by their ends
  const Piece* last_ = nullptr;
  LabelId label_ = kNoLabel;
};

/// All the gates that a scope applies to one track. Time counts only while all of them are open.
class Gates {
 public:
  /// The tracks that can serve as gates. They are collected once, and shared by all of a query's tracks.
  struct Tracks {
    Tracks(const Snapshot& snapshot, const Dictionary& dictionary, const Scope& scope);

    // By the system's thread id.
    std::multimap<uint32_t, TrackIndex> zones;
    std::multimap<uint32_t, TrackIndex> carriers;
    std::vector<TrackIndex> states;
  };

  Gates(Reader& reader, const Snapshot& snapshot, const Track& track, const Scope& scope, const Tracks& tracks);

  [[nodiscard]] bool empty() const { return gates_.empty(); }
  bool is_open(Nanos time);
  Nanos time_in(Nanos from, Nanos to) { return time_in(from, to, 0); }
  /// Whether the zone from `begin` to `end` is counted. If CPU time is the only gate, every zone is, even if it never
  /// ran.
  bool counts(Nanos begin, Nanos end, Range range);

 private:
  Nanos time_in(Nanos from, Nanos to, size_t first);
  Nanos time_on_carriers(Nanos from, Nanos to);

  Reader& reader_;
  const Snapshot& snapshot_;
  std::deque<Gate> gates_;
  // When the task runs. A task is on a core only while the thread that has entered it is on that core.
  std::optional<Gate> runs_;
  NameId state_ = 0;
  std::map<TrackIndex, Gate> carriers_;  // by their schedules
  bool counts_all_ = true;
};

}  // namespace kymo::analysis
