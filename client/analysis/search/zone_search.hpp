// Finds the zones that meet a query. With a non-blocking Reader, an answer is complete only if the reader has had no
// cache misses; asking again continues the work.
#pragma once

#include <mutex>
#include <tuple>

#include "client/analysis/search/detail_check.hpp"
#include "client/analysis/search/node_scan.hpp"
#include "client/analysis/search/zone_timer.hpp"

namespace kymo::analysis {

struct Match {
  TrackIndex track{0};
  FoundZone zone;

  /// The order in which matches are stepped through.
  [[nodiscard]] auto order() const { return std::tuple(zone.begin, track, zone.depth, zone.end); }
};

/// The scan for a ZoneQuery. A node's map has a row for each depth, and holds the matches that end in that node.
class ZoneSearch : public NodeScan {
 public:
  static constexpr uint8_t kMatched = 4;

  /// The capture must outlive the search. Results are cached, so zones whose schedule had not yet arrived are missed.
  ZoneSearch(const Capture& capture, ZoneQuery query);

  /// The search with which to draw the matches on a track. For a carrier, that is a search which finds the copies of
  /// this one's matches. Copies are never counted or stepped to.
  [[nodiscard]] const ZoneSearch& for_drawing(const Track& track) const;

  [[nodiscard]] const ZoneQuery& query() const { return query_; }
  [[nodiscard]] bool wants_name(NameId name) const;
  [[nodiscard]] bool wants_track(const Track& track) const;
  [[nodiscard]] bool has_wanted_name(const ZoneNode& node) const;

  struct Count {
    uint64_t matches = 0;
    double done = 1;  // the share of the zones that have been looked at
  };
  Count count(Reader& reader, const Snapshot& snapshot) const;

  /// The track's nearest match after `from`, or before it if `backwards`.
  std::optional<Match> neighbour(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, const Match& from,
                                 bool backwards) const;

  struct Rank {
    uint64_t earlier = 0;
    bool is_match = false;
  };
  /// How many of the track's matches come before `zone`, and whether `zone` is itself a match.
  Rank rank(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, const Match& zone) const;

  /// Visits the leaf's matches that begin no later than the range's end, and end no earlier than its start. Those
  /// that go on into later leaves are followed there if `follows`, and are otherwise left out.
  void visit_matches(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                     bool follows, const std::function<void(const FoundZone&)>& visit) const;

  /// Which of the leaf's zones are matches, also those that span leaves.
  [[nodiscard]] ForZones<bool> matches_in(Reader& reader, const Track& track, const NodeRef& ref,
                                          const ZoneLeaf& leaf) const;

  /// Visits the matches that continue beyond the leaf at `time`, which that leaf's map lacks.
  void visit_open_matches(Reader& reader, const Track& track, Nanos time,
                          const std::function<void(const FoundZone&)>& visit) const;

 private:
  class Stepper;

  /// As `visit_matches`, and gives each match's index in its row too.
  void visit_indices(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                     bool follows, const std::function<void(const FoundZone&, size_t)>& visit) const;
  [[nodiscard]] bool meets_conditions(const Track& track) const;
  /// Whether a zone of a carrier is a copy of a match.
  bool is_copy_of_match(Reader& reader, const Snapshot& snapshot, const Track& carrier, const FoundZone& copy) const;
  [[nodiscard]] bool may_have_matches(const Track& track) const;

  [[nodiscard]] bool may_be_in(const NameRow& row) const override;
  void scan_leaf(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                 NodeMap& map) const override;
  void add_entering(const NodeRef& ref, const FoundZone& zone, NodeMap& map) const override;

  [[nodiscard]] std::optional<uint64_t> count_by_table(const ZoneNode& node) const;
  std::optional<uint64_t> count_in(Reader& reader, const TrackPointer& thread, const NodeRef& ref) const;
  void add_rank(Reader& reader, const TrackPointer& thread, const std::vector<NodeRef>& refs, bool holds_edge,
                TrackIndex track_index, const Match& zone, Rank& rank) const;
  void tally(Reader& reader, const TrackPointer& thread, const std::vector<NodeRef>& refs, Count& count) const;

  const Capture& capture_;
  const Dictionary& dictionary_;
  ZoneQuery query_;
  std::shared_ptr<DetailCheck> details_;
  std::shared_ptr<LongSelfTimes> long_times_ = std::make_shared<LongSelfTimes>();
  bool finds_copies_ = false;
  mutable std::once_flag has_search_for_copies_;
  mutable std::shared_ptr<ZoneSearch> search_for_copies_;
  mutable std::vector<std::atomic<uint8_t>> verdicts_;  // by name: 0 if it has not been tried
};

}  // namespace kymo::analysis
