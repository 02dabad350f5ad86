// The base of scans for what the index lacks: Find, and the rows for functions and lines. A worker goes through each
// node's zones once and caches a map of 256 buckets, and a parent's map is merged from its children's. So the picture
// is exact at any zoom, and later frames read only maps. The nodes' tables by name rule out most of the work.
#pragma once

#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {

/// What a scan has found in one node.
struct NodeMap {
  static constexpr uint32_t kBuckets = 256;

  // A cell's flags. Subclasses define the other bits, which are merged with bitwise or.
  static constexpr uint8_t kOneStart = 1;
  static constexpr uint8_t kManyStarts = 2;

  Grid grid;
  std::vector<uint8_t> cells;  // row after row
  uint64_t count = 0;
  std::vector<FoundZone> entering;  // found here, but begun in an earlier node

  static void join(uint8_t& cell, uint8_t flags) {
    cell = static_cast<uint8_t>(cell | flags | ((cell & flags & kOneStart) != 0 ? kManyStarts : 0));
  }

  [[nodiscard]] uint32_t rows() const { return cells.empty() ? 0 : static_cast<uint32_t>(cells.size() / grid.count); }
  /// Flags the buckets from `begin` up to `end`, or the one that holds them if they are equal.
  void cover(uint32_t row, Nanos begin, Nanos end, uint8_t flags);
};

/// Computes and caches a NodeMap for each node. Must be owned by a shared pointer. Thread-safe.
class NodeScan : public std::enable_shared_from_this<NodeScan> {
 public:
  using TrackPointer = std::shared_ptr<const Track>;

  /// Once a reader has had this many cache misses, `map_of` requests no more work from it.
  static constexpr uint64_t kMostMisses = 48;

  NodeScan();
  virtual ~NodeScan() = default;
  NodeScan(const NodeScan&) = delete;
  NodeScan& operator=(const NodeScan&) = delete;

  /// The node's map. With a non-blocking reader it returns null, and counts a miss, until the loader has scanned the
  /// node. Each call requests only a little more of that work, so that the timeline's own loading is not held up.
  std::shared_ptr<const NodeMap> map_of(Reader& reader, const TrackPointer& thread, const NodeRef& ref) const;

  /// False if the node's table shows that there is nothing to find in it.
  [[nodiscard]] bool may_hold(const ZoneNode& node) const;

 protected:
  [[nodiscard]] virtual bool may_be_in(const NameRow& row) const = 0;
  virtual void scan_leaf(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                         NodeMap& map) const = 0;
  /// For a zone that was found in a child of the map's node, and began before that child.
  virtual void add_entering(const NodeRef& /*ref*/, const FoundZone& /*zone*/, NodeMap& /*map*/) const {}

 private:
  NodeMap scan(Reader& reader, const Track& track, const NodeRef& ref) const;
  void merge(const NodeRef& ref, const NodeMap& child, NodeMap& map) const;
  std::shared_ptr<const NodeMap> keep(const NodeRef& ref, NodeMap map) const;

  uint64_t serial_;
  mutable Cache maps_;
};

}  // namespace kymo::analysis
