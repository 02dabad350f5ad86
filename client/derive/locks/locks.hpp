#pragma once

#include <deque>
#include <map>
#include <set>

#include "client/derive/locks/futex_stacks.hpp"
#include "client/derive/samples/traces.hpp"

namespace kymo::derive {

/// Follows who holds and who waits for each lock, writes that as tracks, and reports deadlocks. Locks of one name share
/// their tracks. An unnamed lock gets tracks only once a thread has waited for it.
class Locks {
 public:
  Locks(CorrelationContext& context, Traces& traces, SymbolTable& symbols)
      : context_(context), traces_(traces), futex_stacks_(context, symbols) {}

  /// Marks a wait on a futex as idle if its call stack, `frames`, says so. Call it before the step is taken.
  void classify(Step& wait, std::string_view frames);

  /// `context` is the index of the task that the step's thread is running, or else that of the thread.
  void take(const Step& step, TrackIndex context);
  /// Ends the thread's wait and its holds, because it has ended. Or else its events after `time` are unknown, and they
  /// stay unfinished.
  void forget(TrackIndex thread, Nanos time, bool has_ended);
  /// Leaves all threads' waits and holds unfinished.
  void cut_all(Nanos time);
  /// After a gap that began at `time` or later: `listed` has each thread's steps from a summary. Waits and holds that
  /// are not listed stay unfinished. Those that are go on, and their steps are removed.
  void reconcile(std::map<TrackIndex, std::vector<Step>>& listed, Nanos time);
  /// Registers the thread's system id, so that a join can find the thread.
  void note_thread(TrackIndex thread);
  /// Reports deadlocks. All steps before `time` must have been taken.
  void catch_up(Nanos time);
  /// Ends the stream. Unfinished waits count up to `time`.
  void end(Nanos time);

 private:
  // A wait's flags, as in the public header.
  static constexpr uint64_t kShared = 1;
  static constexpr uint64_t kTimed = 2;
  static constexpr uint64_t kIdle = 4;

  struct Group;
  /// One thread's track.
  struct Row {
    uint32_t track = 0;
    std::vector<std::pair<Group*, uint32_t>> holds;  // how many locks of each name, in the order of taking
    std::vector<uint32_t> open;                      // the sites of its zones: a wait is inside the holds
  };
  /// The tracks of one name, or those that the names past the limit share.
  struct Tracks {
    uint32_t head = 0;
    uint32_t waiters = 0;
    std::map<TrackIndex, Row> rows;  // by thread
  };
  /// The locks of one name.
  struct Group {
    std::string name;
    std::string kind;
    Tracks* tracks = nullptr;
    std::array<uint32_t, 3> sites{};  // holding, waiting, idle
  };
  struct Holder {
    TrackIndex thread{0};
    TrackIndex context{0};
    uint32_t count = 1;
    bool is_shared = false;
    Nanos since = 0;
  };
  struct Lock {
    Group* group = nullptr;
    std::vector<Holder> holders;
    uint32_t waiters = 0;
    bool is_named_by_wait = false;
    Holder waker{.since = kStartOfTime};  // the last thread to release or notify, and when
  };
  struct Wait {
    uint64_t address = 0;
    Nanos since = 0;
    uint64_t flags = 0;
    uint32_t joined = 0;  // the system id of the thread that is being joined, or 0
    Nanos least = 0;
    uint32_t path = 0;
    Group* group = nullptr;
    std::string location;           // the caller's file and line
    std::optional<uint64_t> mutex;  // for a condition variable: the mutex that the wait needs to end
    bool is_reported = false;
  };
  struct User {
    std::optional<Wait> wait;
    std::vector<uint64_t> held;
    uint64_t last_released = 0;
    std::set<Tracks*> tracks;  // the sets of tracks in which the thread has a row
  };
  struct Peer {
    TrackIndex thread = kNoTrack;
    Nanos end = kEndOfTime;
  };

  Group* group_named(const std::string& name, const Step& step);
  std::string name_for_unnamed(const Step& wait);
  User& user_of(TrackIndex thread);
  Lock& lock_of(const Step& step);
  uint32_t site_for(Group& group, size_t state);
  void show(Group* group, TrackIndex thread, int more_holds, Nanos time);
  [[nodiscard]] TrackIndex row_of(const Group* group, TrackIndex thread) const;
  void acquire(const Step& step, TrackIndex context);
  void release(const Step& step, TrackIndex context);
  void drop(uint64_t address, Lock& lock, size_t holder, Nanos time);
  void begin_wait(const Step& step);
  void end_wait(TrackIndex thread, Nanos time, std::optional<TrackIndex> context);
  void reconcile(TrackIndex thread, std::vector<Step>& steps, Nanos time);
  void note_stack(TrackIndex thread, const Wait& wait, Nanos time);
  void trace(TrackIndex thread, const Wait& wait, Nanos time);
  [[nodiscard]] std::vector<TrackIndex> blockers_of(TrackIndex thread, Nanos time) const;
  [[nodiscard]] std::string name_of(const Wait& wait, const std::vector<TrackIndex>& cycle) const;
  void report(const std::vector<TrackIndex>& cycle);

  CorrelationContext& context_;
  Traces& traces_;
  FutexStacks futex_stacks_;
  std::map<std::string, Group> groups_;
  std::deque<Tracks> tracks_;
  Tracks shared_tracks_;
  std::vector<uint32_t> wanted_;  // only for `show`, to save an allocation
  std::unordered_map<NameId, Group*> named_;
  std::unordered_map<uint64_t, Lock> locks_;
  size_t next_sweep_ = 0;
  std::unordered_map<TrackIndex, User> users_;  // by thread
  std::pair<const TrackIndex, User>* last_user_ = nullptr;
  std::set<TrackIndex> waiting_;
  std::unordered_map<uint32_t, Peer> peers_;  // by the system's id
  std::array<uint32_t, 2> waiter_sites_{};
  bool is_end_unknown_ = false;  // set while waits and holds are being left unfinished
  Nanos next_check_ = kStartOfTime;
};

}  // namespace kymo::derive
