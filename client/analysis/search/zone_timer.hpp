// Tries zones against the parts of a query that their own edges do not answer: other timings, and a core.
#pragma once

#include <map>
#include <tuple>

#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// The self times of zones that span leaves. Those may be more than the cache holds, so a reader that does not wait has
/// its loader work them out. It must be owned by a shared pointer. Any thread may use it.
class LongSelfTimes : public std::enable_shared_from_this<LongSelfTimes> {
 public:
  /// None after a miss.
  std::optional<Nanos> of(Reader& reader, const Track& track, const FoundZone& zone);

 private:
  /// Stream, thread, depth, begin and end.
  using Key = std::tuple<uint32_t, uint32_t, uint32_t, Nanos, Nanos>;

  std::mutex mutex_;
  std::map<Key, Nanos> known_;
};

/// For the zones of one leaf. Its answers are right only if the reader has had no misses.
class ZoneTimer {
 public:
  /// The `schedule` is the thread's, if the query needs that.
  ZoneTimer(const ZoneQuery& query, LongSelfTimes& long_times, Reader& reader, const Track& track,
            const Track* schedule, const NodeRef& ref, const ZoneLeaf& leaf);

  /// `whole` is the leaf's `zone`, followed to its end.
  bool accepts(const Zone& zone, const FoundZone& whole);

 private:
  std::optional<Nanos> self_time_of(const Zone& zone, const FoundZone& whole);
  std::optional<Nanos> period_of(const Zone& zone);
  /// On the query's core, or else on any.
  Nanos running_time_in(Range range);

  const ZoneQuery& query_;
  LongSelfTimes& long_times_;
  Reader& reader_;
  const Track& thread_;
  const Track* schedule_;
  const NodeRef& ref_;
  const ZoneLeaf& leaf_;
  std::optional<NameId> running_;     // that state's name in the schedule
  std::optional<FoundZone> stretch_;  // of the schedule; most zones are in the same as the one before
  std::unordered_map<NameId, std::vector<const Zone*>> calls_;  // in order, once a period has been asked for
};

}  // namespace kymo::analysis
