// Reads one stream's events of tracks with a clock of their own (common/format/gpu_events.hpp), and passes each to its
// GpuTrack. It also writes the threads' waits for those tracks.
#pragma once

#include <unordered_map>

#include "client/derive/gpu/gpu_track.hpp"

namespace kymo::derive {

class GpuEvents {
 public:
  explicit GpuEvents(CorrelationContext& context) : context_(context) {}

  static bool is_own(const Step& step);
  /// The step's text has all of its fields. `running` is the thread's task, or else the thread.
  void take(const Step& step, TrackIndex running);
  /// The thread has ended, or its wait may have ended unseen.
  void forget(TrackIndex thread, Nanos time, bool has_ended);
  /// Events may be missing from here on, for a while.
  void note_gap();

  void catch_up(Nanos time);
  void end(Nanos time);

 private:
  struct Thread {
    uint32_t track = 0;
    uint64_t depth = 0;  // of nested waits, of which only the outermost counts
    Nanos since = 0;
    bool presents = false;
  };

  /// Null past the limit on tracks.
  GpuTrack* track_named(LabelId label, Nanos now);
  [[nodiscard]] Submission submission_numbered(uint64_t number) const;
  void take_zone(const Step& step, ByteReader& in);
  void take_of_track(const Step& step, ByteReader& in, TrackIndex running);
  void end_wait(const Step& step, TrackIndex running);

  CorrelationContext& context_;
  WaitLinks wait_links_;
  std::map<NameId, GpuTrack> tracks_;
  std::map<uint64_t, Submission> submissions_;  // the latest ones
  std::unordered_map<TrackIndex, Thread> threads_;
  std::array<uint32_t, 2> wait_sites_{};  // by `Thread::presents`
};

}  // namespace kymo::derive
