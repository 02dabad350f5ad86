// One leaf's zones as whole things, for queries that look at single zones: each has an id, its whole length, its self
// time and all of its attributes, even if it spans leaves. Everything is worked out when it is first asked for.
//
// Ids count from 1 through the snapshot's tracks. Within a track they follow the leaves in which the zones end, so the
// nodes' counts lead from an id to its leaf.
#pragma once

#include <map>

#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// What has been looked up about a zone that spans leaves.
struct LongZone {
  static constexpr size_t kMostDetails = 1000;

  FoundZone whole;
  std::optional<int64_t> id;
  std::optional<Nanos> self;
  std::optional<std::vector<ZoneDetail>> details;
};

constexpr std::string_view kCutDetailsWarning =
    "a long zone has over 1,000 attributes, and its later ones are left out";

/// What the leaves of one query share. The reader must be blocking.
struct LeafSource {
  LeafSource(Reader blocking_reader, const Snapshot& whole);

  Reader reader;
  const Snapshot& snapshot;
  std::vector<uint64_t> first_ids;  // for each track, and one past the last
  std::map<std::tuple<TrackIndex, uint32_t, Nanos>, std::shared_ptr<LongZone>> long_zones;  // by depth and begin
  size_t long_zone_weight = 0;
  bool has_cut_details = false;  // a zone that spans leaves has more than LongZone::kMostDetails
};

class LeafZones {
 public:
  struct Position {
    uint32_t depth = 0;
    uint32_t index = 0;
  };

  /// `first_id` is that of the first zone that ends in the leaf.
  LeafZones(LeafSource& source, TrackIndex track_index, NodeRef leaf_ref, uint64_t first_id);

  [[nodiscard]] const Zone& zone(Position at) const { return leaf->rows[at.depth][at.index]; }
  /// The position must not be an outermost one.
  [[nodiscard]] Position parent_of(Position at) const { return {at.depth - 1, zone(at).parent}; }
  FoundZone whole(Position at) {
    const Zone& part = zone(at);
    return part.continues ? long_zone(at).whole
                          : FoundZone{at.depth, part.label, part.begin, part.end, part.unfinished};
  }
  int64_t id(Position at);
  /// The zone's length less its children's, and less a task's time in queues.
  Nanos self_time(Position at);

  /// Calls `visit(Attribute)` for each of the zone's attributes, in the order in which it got them.
  void visit_attributes(Position at, const auto& visit) {
    const Zone& part = zone(at);
    if (is_imported_) {
      const Dictionary& dictionary = source_.reader.dictionary();
      if (const NameId category = category_of(dictionary.site_of_label(part.label)); category != 0)
        visit(Attribute{kCategoryKey, AttributeValue::of_text(dictionary.text(category))});
    }
    if (part.inherited || part.continues) {
      for (const ZoneDetail& detail : details_of_long(at)) detail.visit_attributes(visit);
    } else if (!leaf->details.empty()) {
      if (next_details_.empty()) link_details();
      for (uint32_t next = first_details_[flat(at)]; next != 0; next = next_details_[next - 1])
        leaf->details[next - 1].visit_attributes(visit);
    }
  }

  /// The zone with this id, if it ends here, or is still open at the end of the track's last leaf.
  [[nodiscard]] std::optional<Position> position_of(uint64_t zone_id) const;
  /// The innermost zone that is open at `time`.
  [[nodiscard]] std::optional<Position> innermost_at(Nanos time) const;

  const TrackIndex track;
  const NodeRef ref;
  const std::shared_ptr<const ZoneLeaf> leaf;
  std::optional<ForZones<bool>> inside;  // ScanContext keeps here which zones are in its scope

 private:
  [[nodiscard]] size_t flat(Position at) const { return row_starts_[at.depth] + at.index; }
  LongZone& long_zone(Position at);
  const std::vector<ZoneDetail>& details_of_long(Position at);
  void link_details();
  void sum_callees();

  LeafSource& source_;
  const Track& track_;
  bool is_imported_;
  std::vector<size_t> row_starts_;  // how many zones the rows above have; one more than there are rows
  std::vector<uint64_t> row_ids_;   // the same for ids
  std::vector<std::array<std::shared_ptr<LongZone>, 2>> long_zones_;  // each row's first zone, and its last
  // Lists of each zone's details. An entry is an index plus 1, or 0.
  std::vector<uint32_t> first_details_;
  std::vector<uint32_t> next_details_;
  std::vector<Nanos> callee_times_;
};

/// One zone of a LeafZones, which it does not keep alive.
struct ScannedZone {
  LeafZones* zones = nullptr;
  LeafZones::Position at;

  explicit operator bool() const { return zones != nullptr; }
  [[nodiscard]] const Zone& part() const { return zones->zone(at); }
  [[nodiscard]] FoundZone whole() const { return zones->whole(at); }
  [[nodiscard]] int64_t id() const { return zones->id(at); }
  [[nodiscard]] ScannedZone parent() const {
    return at.depth != 0 ? ScannedZone{zones, zones->parent_of(at)} : ScannedZone();
  }
  void visit_attributes(const auto& visit) const { zones->visit_attributes(at, visit); }
};

/// Goes through the zones of a leaf that touch a range, including its end, in the order in which they began.
class BeginOrderWalk {
 public:
  void start(const ZoneLeaf& leaf, Range range);
  /// Returns false at the end.
  bool next(LeafZones::Position& at) {
    for (; leaf_ != nullptr; --depth_) {
      if (depth_ < next_.size() && next_[depth_] < leaf_->rows[depth_].size()) {
        const Zone& zone = leaf_->rows[depth_][next_[depth_]];
        if (zone.begin <= until_ && (depth_ == 0 || zone.parent + 1U == next_[depth_ - 1])) {
          at = {depth_, next_[depth_]++};
          ++depth_;
          return true;
        }
      }
      if (depth_ == 0) leaf_ = nullptr;
    }
    return false;
  }

 private:
  const ZoneLeaf* leaf_ = nullptr;
  std::vector<uint32_t> next_;  // for each row
  uint32_t depth_ = 0;
  Nanos until_ = 0;
};

}  // namespace kymo::analysis
