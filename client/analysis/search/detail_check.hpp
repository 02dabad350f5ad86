#pragma once

#include <map>
#include <tuple>

#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// Checks zones against a query's value, text and conditions, but for those on names, threads and processes.
/// Must be owned by a shared pointer. Thread-safe.
class DetailCheck : public std::enable_shared_from_this<DetailCheck> {
 public:
  /// A bit for each of the query's parts.
  using Needs = uint32_t;

  /// `origin` is the time from which a condition's `start` counts.
  DetailCheck(const ZoneQuery& query, Nanos origin);

  [[nodiscard]] Needs all() const { return all_; }
  /// The parts that only details can meet.
  [[nodiscard]] Needs of_details() const { return of_details_; }
  /// The bits that a track's nodes must have between them, for a zone to meet those parts.
  [[nodiscard]] uint64_t node_bits() const { return node_bits_; }
  /// The parts that the zone meets by its site and its times.
  [[nodiscard]] Needs met_by(const Dictionary& dictionary, const FoundZone& zone) const;
  [[nodiscard]] Needs met_by(const ZoneDetail& detail) const;

  /// The parts met by the details of a zone that spans leaves. The zone may span more leaves than the cache holds, so
  /// progress is remembered, and a non-blocking reader has its loader continue from there.
  Needs met_by(Reader& reader, const Track& track, const FoundZone& zone);

 private:
  /// Stream, track id, depth and begin.
  using ZoneKey = std::tuple<uint32_t, uint32_t, uint32_t, Nanos>;
  struct Progress {
    Needs met = 0;
    uint64_t last_leaf = 0;  // file offset of the last leaf that was checked
  };

  [[nodiscard]] Needs met_in(const ZoneLeaf& leaf, const FoundZone& zone) const;
  Progress progress_of(const ZoneKey& key);
  void go_through(Reader& reader, const ZoneKey& key, const FoundZone& zone, const std::vector<NodeRef>& leaves);

  std::optional<Bounds> value_;
  Pattern text_;
  std::vector<std::pair<Condition, Needs>> conditions_;
  Nanos origin_;
  Needs all_ = 0;
  Needs of_details_ = 0;
  uint64_t node_bits_ = 0;
  std::mutex mutex_;
  std::map<ZoneKey, Progress> long_zones_;
};

}  // namespace kymo::analysis
