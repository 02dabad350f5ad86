#pragma once

#include <deque>
#include <map>

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// A clock that runs only while a track has a zone of some name open. The reader must wait.
class Gate {
 public:
  /// Without a track, it never runs.
  Gate(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, NameId name)
      : reader_(reader), snapshot_(snapshot), track_index_(track_index), name_(name) {}

  /// How long it has been open before that time.
  Nanos time_before(Nanos time);
  Nanos time_in(Nanos from, Nanos to) { return from < to ? time_before(to) - time_before(from) : 0; }
  bool is_open(Nanos time) { return time_in(time, time + 1) != 0; }
  /// The first stretch of the range in which it is open. It is empty if there is none.
  Range first_opening(Range range);
  /// The track that the zone which made the last such stretch refers to, or kNoTrack.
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
  /// From the start of one leaf to that of the next.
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

/// The stretches of one thread or track that a scope looks at.
class Gates {
 public:
  /// What they are found by, which is the same for all of a query's threads.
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
  /// Whether a zone is counted. Under CPU time alone all are, also those that never ran.
  bool counts(Nanos begin, Nanos end, Range range);

 private:
  Nanos time_in(Nanos from, Nanos to, size_t first);
  Nanos time_on_carriers(Nanos from, Nanos to);

  Reader& reader_;
  const Snapshot& snapshot_;
  std::deque<Gate> gates_;
  // A task is on a core only while the thread that has entered it is.
  std::optional<Gate> runs_;
  NameId state_ = 0;
  std::map<TrackIndex, Gate> carriers_;  // by their schedules
  bool counts_all_ = true;
};

}  // namespace kymo::analysis
