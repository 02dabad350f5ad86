#pragma once

#include <map>
#include <tuple>

#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// Checks zones' texts and numbers against a query. Must be owned by a shared pointer. Thread-safe.
class DetailCheck : public std::enable_shared_from_this<DetailCheck> {
 public:
  /// A bit for each of the query's parts.
  using Needs = uint8_t;

  explicit DetailCheck(const ZoneQuery& query) : value_(query.value), text_(query.text) {}

  [[nodiscard]] Needs all() const;
  [[nodiscard]] Needs met_by(const ZoneDetail& detail) const;

  /// The parts met by the details of a zone that spans leaves. The zone may span more leaves than the cache holds, so
  /// progress is remembered, and a non-blocking reader has its loader continue from there.
  Needs met_by(Reader& reader, const Track& track, const FoundZone& zone);

 private:
  /// Stream, track id, depth and begin.
  using Key = std::tuple<uint32_t, uint32_t, uint32_t, Nanos>;
  struct Progress {
    Needs met = 0;
    uint64_t last_leaf = 0;  // file offset of the last leaf that was checked
  };

  [[nodiscard]] Needs met_in(const ZoneLeaf& leaf, const FoundZone& zone) const;
  Progress progress_of(const Key& key);
  void go_through(Reader& reader, const Key& key, const FoundZone& zone, const std::vector<NodeRef>& leaves);

  std::optional<Bounds> value_;
  Pattern text_;
  std::mutex mutex_;
  std::map<Key, Progress> long_zones_;
};

}  // namespace kymo::analysis
