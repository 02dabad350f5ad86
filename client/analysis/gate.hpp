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
  /// As a name: the gate is open while the track has any zone open.
  static constexpr NameId kAnyZone = kNoName;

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

  /// Whether the scope asks for a state, and holes in a schedule can so make a part of the answer unknown.
  [[nodiscard]] bool can_be_unknown() const { return observed_ || runs_; }
  /// The time in which the thread's state was not observed, while all other gates were open.
  Nanos unknown_in(Nanos from, Nanos to) { return can_be_unknown() ? unknown_in(from, to, 0) : 0; }

  /// Accounted samples say themselves whether the thread ran, which is more exact than the schedule at their time. So
  /// for CPU time they have no gate, and a sample counts if `keeps_sample` accepts its innermost frame.
  [[nodiscard]] bool tests_samples() const { return tests_samples_; }
  [[nodiscard]] bool keeps_sample(LabelId innermost) const;

 private:
  Nanos time_in(Nanos from, Nanos to, size_t first);
  Nanos unknown_in(Nanos from, Nanos to, size_t first);
  /// Adds up `measure` over the task's runs. It gets the carrier's gate for `name`, or null unless the carrier has an
  /// exact schedule.
  Nanos on_carriers(Nanos from, Nanos to, NameId name, const std::function<Nanos(Gate*, Range)>& measure);
  Nanos time_on_carriers(Nanos from, Nanos to);

  Reader& reader_;
  const Snapshot& snapshot_;
  std::deque<Gate> gates_;
  // When the task runs. A task is on a core only while the thread that has entered it is on that core.
  std::optional<Gate> runs_;
  NameId state_ = 0;
  std::map<std::pair<TrackIndex, NameId>, Gate> carriers_;  // by their schedules, and the gate's name
  std::optional<Gate> observed_;                            // open while the thread's schedule has any state
  bool tests_samples_ = false;
  bool counts_all_ = true;
};

}  // namespace kymo::analysis
