// Applies a scope's `where` to zones: a zone is in the scope if, for each query, the zone or one around it is a match.
#pragma once

#include "client/analysis/scope.hpp"
#include "client/analysis/search/zone_search.hpp"

namespace kymo::analysis {

/// Whether `where` chooses among the track's own zones. Any other track is cut to the time of its thread's matches.
inline bool is_filtered_by_zone(const Track& track) {
  return track.traits().has_own_zones || track.kind == TrackKind::spans;
}

/// Thread-safe. The reader must be blocking.
class WhereFilter {
 public:
  WhereFilter(const Capture& capture, const Scope& scope);

  [[nodiscard]] std::span<const std::shared_ptr<const ZoneSearch>> searches() const { return searches_; }
  [[nodiscard]] bool applies_to(const Track& track) const { return !searches_.empty() && is_filtered_by_zone(track); }

  /// False if no zone of the track, or of its node, can be in the scope.
  [[nodiscard]] bool may_be_on(const Track& track) const;
  [[nodiscard]] bool may_be_in(const ZoneNode& node) const;

  /// Which of the leaf's zones are in the scope. Such a zone also is, or lies in, one that `is_root` accepts.
  [[nodiscard]] ForZones<bool> inside(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                                      const std::function<bool(uint32_t depth, const Zone&)>& is_root) const;

 private:
  std::vector<std::shared_ptr<const ZoneSearch>> searches_;
};

}  // namespace kymo::analysis
