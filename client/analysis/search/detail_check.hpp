#pragma once

#include <map>
#include <tuple>

#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// Tries zones' texts and numbers against a query. It must be owned by a shared pointer. Any thread may use it.
class DetailCheck : public std::enable_shared_from_this<DetailCheck> {
 public:
  /// A bit for each of the query's parts.
  using Needs = uint8_t;

  explicit DetailCheck(const ZoneQuery& query) : value_(query.value), text_(query.text) {}

  [[nodiscard]] Needs all() const;
  [[nodiscard]] Needs met_by(const ZoneDetail& detail) const;

  /// For a zone that spans leaves. It may span more than the cache holds, so what has been seen is remembered, and a
  /// reader that does not wait has its loader go on from there.
  Needs met_by(Reader& reader, const Track& track, const FoundZone& zone);

 private:
  /// Process, thread, depth and begin.
  using Key = std::tuple<uint32_t, uint32_t, uint32_t, Nanos>;
  struct Progress {
    Needs met = 0;
    uint64_t last_leaf = 0;  // its offset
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
