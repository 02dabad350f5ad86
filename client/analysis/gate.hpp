// Gates restrict a query to the time in which some track has a certain zone open. A query cuts each zone by its gates,
// leaf by leaf. This one mechanism serves states, inspectors, tasks, cores and CPU time, and its cost follows the
// number of zones in the range.
#pragma once

#include <deque>
#include <map>

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

class WhereFilter;
class ZoneSearch;

/// A clock that runs only while a track has a zone of some name open. The reader must be blocking (`Reader::waits`).
class Gate {
 public:
  /// As a name: the gate is open while the track has any zone open.
  static constexpr NameId kAnyZone = kNoName;

  /// Which zones open a gate. The last three are for a carrier. A gate with a search takes its matches for the name.
  enum class Opener {
    zone,           // those with the name, at any depth
    match,          // the same for a search, whose matches the index has no totals of
    task,           // the runs of the tasks with the name
    task_row,       // the runs of the tasks on one row
    zone_in_tasks,  // those with the name in the tasks themselves, during the runs; for a carrier that lacks copies
  };

  /// With kNoTrack, the gate never opens. `row` is only for Opener::task_row.
  Gate(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, NameId name, Opener opener = Opener::zone,
       TrackIndex row = kNoTrack)
      : reader_(reader),
        snapshot_(snapshot),
        track_(track_index != kNoTrack ? snapshot.tracks[track_index].get() : nullptr),
        name_(name),
        opener_(opener),
        row_(row) {}
  /// Open while the track has a match of the search open, or for a carrier, while a task with one runs.
  Gate(Reader& reader, const Snapshot& snapshot, const Track& track, const ZoneSearch& search)
      : Gate(reader, snapshot, kNoTrack, kNoName,
             track.kind == TrackKind::carrier ? Opener::zone_in_tasks : Opener::match) {
    track_ = &track;
    search_ = &search;
  }

  /// From now on, this gate is also open while `other` is.
  void open_with(Gate other) { other_ = std::make_unique<Gate>(std::move(other)); }

  Nanos time_in(Nanos from, Nanos to);
  bool is_open(Nanos time) { return time_in(time, time + 1) != 0; }
  /// The first part of `range` in which the gate is open, or an empty range.
  Range first_opening(Range range);
  /// The label of the zone that `first_opening` last found.
  [[nodiscard]] LabelId label() const { return label_; }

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
    Nanos before = 0;  // the time for which the gate has been open, if the index tells; only for Opener::zone
    std::vector<Opening> openings;

    /// `before`, and the time for which the gate is open in this piece before `time`.
    [[nodiscard]] Nanos time_before(Nanos time) const;
  };

  void add_zones(const Track& track, const NodeRef& ref, const ZoneLeaf& leaf, Range range, Piece& piece) const;
  /// The leaf's matches that lie in no other. Valid until the next call.
  const ForZones<bool>& outermost_matches(const Track& track, const NodeRef& ref, const ZoneLeaf& leaf) const;
  void add_runs(const NodeRef& ref, const ZoneLeaf& leaf, Piece& piece) const;
  [[nodiscard]] Piece read_piece(Nanos time) const;
  /// Valid until the next call.
  const Piece& piece_at(Nanos time);
  // These two leave out `other_`.
  Nanos own_time_in(Nanos from, Nanos to);
  Range own_first_opening(Range range);

  Reader& reader_;
  const Snapshot& snapshot_;
  const Track* track_;
  const ZoneSearch* search_ = nullptr;
  mutable std::map<uint64_t, ForZones<bool>> matches_;  // by the offsets of recent leaves
  NameId name_;
  Opener opener_;
  TrackIndex row_;
  std::unique_ptr<Gate> other_;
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

    /// The filter for the scope's `where`, which is made at the first call.
    const WhereFilter& where(const Reader& reader) const;

   private:
    friend class Gates;

    Scope conditions_;
    mutable std::shared_ptr<const WhereFilter> where_;
  };

  /// How the scope's `where` applies to a track of zones or spans: as a gate, or by a caller who uses WhereFilter.
  enum class Where : bool { by_time, by_zone };

  Gates(Reader& reader, const Snapshot& snapshot, const Track& track, const Scope& scope, const Tracks& tracks,
        Where where = Where::by_time);

  /// A stand-in track, for what belongs to a process and to none of its threads.
  static Track track_for(ProcessIndex process) { return {.process = process, .kind = TrackKind::process}; }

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
  /// Adds up `measure` over the task's runs. It gets the gate for `name` on the schedule of the run's thread.
  Nanos on_carriers(Nanos from, Nanos to, NameId name, const std::function<Nanos(Gate&, Range)>& measure);
  Nanos time_on_carriers(Nanos from, Nanos to);
  /// Adds the gate that is open while a thread, or the task that it runs, has a zone of that name open.
  void add_within(TrackIndex zones, TrackIndex carrier, NameId name);
  void add_where(const Track& track, const ZoneSearch& search, const Tracks& tracks);

  Reader& reader_;
  const Snapshot& snapshot_;
  std::deque<Gate> gates_;
  // When the task runs. A task is on a core only while the thread that has entered it is on that core. Unset if the
  // threads' states were not recorded: the task's own states then stand in for them.
  std::optional<Gate> runs_;
  NameId state_ = 0;
  std::map<std::pair<TrackIndex, NameId>, Gate> carriers_;  // by their schedules, and the gate's name
  std::optional<Gate> observed_;                            // open while the thread's schedule has any state
  std::shared_ptr<const WhereFilter> where_;                // keeps the gates' searches alive
  bool tests_samples_ = false;
  bool counts_all_ = true;
};

}  // namespace kymo::analysis
