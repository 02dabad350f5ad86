// Checks zones against the parts of a query that their begin and end do not answer: other timings, and a core.
#pragma once

#include <map>
#include <tuple>

#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// Computes the self times of zones that span leaves. A zone may span more leaves than the cache holds, so a
/// non-blocking reader leaves the work to its loader. Must be owned by a shared pointer. Thread-safe.
class LongSelfTimes : public std::enable_shared_from_this<LongSelfTimes> {
 public:
  /// The zone's self time, or nullopt while the loader has yet to compute it. `states` is null unless the track has
  /// tasks.
  std::optional<Nanos> of(Reader& reader, const Track& track, const Track* states, const FoundZone& zone);

 private:
  /// Stream, track id, depth, begin and end.
  using Key = std::tuple<uint32_t, uint32_t, uint32_t, Nanos, Nanos>;

  std::mutex mutex_;
  std::map<Key, Nanos> known_;
};

/// Checks the zones of one leaf. The answers are right only if the reader has had no cache misses.
class ZoneTimer {
 public:
  /// `snapshot` has the track's schedule, and a task's threads and other rows. It may be newer than the track.
  ZoneTimer(const ZoneQuery& query, LongSelfTimes& long_times, Reader& reader, const Track& track,
            const Snapshot& snapshot, const NodeRef& ref, const ZoneLeaf& leaf);

  /// `whole` is the leaf's `zone`, followed to its end.
  bool accepts(const Zone& zone, const FoundZone& whole);

 private:
  std::optional<Nanos> self_time_of(const Zone& zone, const FoundZone& whole);
  std::optional<Nanos> period_of(const Zone& zone);
  /// The thread's running time in the range: on the query's core, or on any core if the query has none.
  Nanos running_time_in(Range range);
  /// The same, but none if the thread's state is unknown in a part of the range.
  std::optional<Nanos> cpu_time_in(Range range);
  /// The same two for a task, from the schedules of the threads that ran it. The flag says whether all is known.
  std::pair<Nanos, bool> task_time_in(Range range);

  const ZoneQuery& query_;
  LongSelfTimes& long_times_;
  Reader& reader_;
  const Track& thread_;
  const Snapshot& snapshot_;
  const Track* schedule_;
  TrackIndex task_ = kNoTrack;  // the track, if its CPU time is that of the threads which ran it
  const NodeRef& ref_;
  const ZoneLeaf& leaf_;
  std::optional<NameId> running_;     // the schedule's name for that core, or for running
  std::optional<FoundZone> stretch_;  // the schedule's last zone, which most often covers the next zone too
  std::unordered_map<NameId, std::vector<const Zone*>> calls_;  // by name, in order; filled on demand
};

}  // namespace kymo::analysis
