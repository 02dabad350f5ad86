// Scans that hand out one leaf, zone or amount at a time, so that their caller can stop or interleave them. A long scan
// has workers decode the next leaves meanwhile.
#pragma once

#include "client/analysis/scan/scan_context.hpp"
#include "client/capture/executor/ordered_work_pool.hpp"

namespace kymo::analysis {

/// What a scan reads. It is narrowed further by its context's scope, except for the scope's tracks.
struct ScanRequest {
  std::span<const TrackIndex> tracks;
  Range range;  // what touches its end is included
  /// May reject a node that lies wholly in the range. A zone is still seen if another of its leaves is read.
  std::function<bool(const NodeRef&, const ZoneNode&)> wants_node;
};

class LeafScan {
 public:
  explicit LeafScan(ScanContext& context) : context_(context) {}

  /// The request's tracks must outlive the scan.
  void start(ScanRequest request);
  /// The next leaf, track by track and in order of time. Null at the end, and once the query has been cancelled.
  std::shared_ptr<LeafZones> next();
  [[nodiscard]] Range range() const { return request_.range; }

 private:
  struct Pending {
    NodeRef ref;
    TrackIndex track{0};
    uint64_t first_id = 0;
  };

  std::optional<Pending> find_leaf();
  void wait_for(const std::vector<NodeRef>& refs, TrackIndex track, uint64_t first_id);
  [[nodiscard]] bool wants(const Pending& node);

  ScanContext& context_;
  ScanRequest request_;
  size_t next_track_ = 0;
  Range track_range_;
  std::vector<Pending> waiting_;  // the next is last
  std::deque<Pending> decoded_;
  size_t leaves_ = 0;
  std::optional<size_t> level_;            // among the open scans
  std::unique_ptr<OrderedWorkPool> pool_;  // declared last, since its jobs use the rest
};

/// Gives the zones of a LeafScan in the order in which they began.
class ZoneScan {
 public:
  explicit ZoneScan(ScanContext& context) : context_(context), leaves_(context) {}

  void start(ScanRequest request);
  /// Moves to the next zone that counts in the scope. Each comes once.
  bool next() {
    while (next_part()) {
      if (is_new() && context_.has(zone)) return true;
    }
    return false;
  }

  /// Moves to the next zone of this leaf or the next, whether or not it is in the scope. A zone that spans leaves
  /// comes in each of them.
  bool next_part() {
    while (!walk_.next(zone.at)) {
      if (!next_leaf()) return false;
    }
    return true;
  }
  /// Whether this is the first part of its zone that the scan has come to.
  [[nodiscard]] bool is_new() const {
    const Zone& part = zone.part();
    return !part.inherited || zone.at.depth >= carried_.size() || carried_[zone.at.depth] != part.begin;
  }

  ScannedZone zone;

 private:
  bool next_leaf();

  ScanContext& context_;
  LeafScan leaves_;
  std::shared_ptr<LeafZones> leaf_;
  BeginOrderWalk walk_;
  std::vector<Nanos> carried_;  // the begins of the zones that were open at the end of the previous leaf
};

/// Gives the samples of a LeafScan, or its allocations: the amounts that one zone got at one time, within the scope.
class AmountScan {
 public:
  /// The slots of `values`, which are as tracks.hpp names their metrics.
  enum Slot : uint8_t { samples = 0, weight = 1, bytes = 0, blocks = 1, freed_bytes = 2, freed_blocks = 3 };

  explicit AmountScan(ScanContext& context) : context_(context), leaves_(context) {}

  void start(ScanRequest request);
  bool next();
  /// A number that no other row of the snapshot has.
  [[nodiscard]] int64_t row_id() const {
    return static_cast<int64_t>((leaf_->ref.extent.offset << 21U) + next_ +
                                (leaf_->ref.resident != nullptr ? uint64_t{1} << 63U : 0));
  }

  ScannedZone zone;
  Nanos time = 0;
  std::array<int64_t, 4> values{};

 private:
  /// None for a metric of anything else.
  std::optional<size_t> slot_of(SiteId metric);

  ScanContext& context_;
  LeafScan leaves_;
  std::shared_ptr<LeafZones> leaf_;
  size_t next_ = 0;
  std::unordered_map<SiteId, std::optional<size_t>> slots_;
};

}  // namespace kymo::analysis
