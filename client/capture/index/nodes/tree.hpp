// What the index trees of zones and of points have in common.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "client/capture/model/attributes.hpp"
#include "client/capture/storage/store.hpp"
#include "common/base/buffer.hpp"
#include "common/base/time.hpp"

namespace kymo::capture {

constexpr size_t kFanOut = 16;

/// What a node inherits from its position in its tree. This is not stored, but computed on the path from the root.
/// Readers check it, so that a forged index cannot be anything but a set of trees.
struct Ancestry {
  uint64_t after = 0;        // the node and all under it lie after this offset
  uint32_t tree = 0;         // differs between the trees of one manifest
  bool has_lengths = false;  // the numbers of the node's points are durations, or -1

  bool operator==(const Ancestry&) const = default;
};

/// What is known of a node without reading it.
///
/// A node is written right after its last child, so offsets also give the order of a tree's leaves.
struct NodeRef {
  // The bits of `details`. Each says that some zone gets such a thing in the node, so that scans can skip the others.
  static constexpr uint64_t kDetails = 1;  // an attribute, a text or a number
  static constexpr uint64_t kAmounts = 2;
  /// A detail at this depth. All from 15 on share a bit.
  static constexpr uint64_t depth_bit(uint32_t depth) { return uint64_t{1} << (8 + std::min(depth, 15U)); }
  /// An attribute with this key, or with another that shares its bit.
  static uint64_t key_bit(std::string_view key) { return uint64_t{1} << (24 + stable_hash(key) % 40); }

  Extent extent;
  uint32_t level = 0;  // 0 for a leaf
  Nanos begin = 0;
  Nanos end = 0;
  uint64_t count = 0;      // points, or zones that end here
  uint32_t min_depth = 0;  // the fewest zones that are open at any moment in the node
  uint64_t details = 0;
  Ancestry ancestry;

  /// The newest leaf of a live track is still growing, and so is in memory, not in the file.
  std::shared_ptr<const void> resident;

  /// Whether a zone at this depth, which is open when the node begins or ends, may get a detail in the node.
  [[nodiscard]] bool may_describe(uint32_t depth) const {
    return (details & depth_bit(depth)) != 0 && min_depth <= depth + 1;
  }

  /// Makes this refer to a leaf in memory, and gives it a unique offset beyond any file.
  void make_resident(std::shared_ptr<const void> node);
};

/// The reference for a parent of these children. The caller sets its extent.
NodeRef parent_of(const std::vector<NodeRef>& children);

void write_refs(Buffer& out, const std::vector<NodeRef>& refs);
/// Accepts only nodes that lie in order before `parent` in the file, at a lower level and within its time range. So a
/// damaged tree has no cycle, and no two paths to one node.
std::vector<NodeRef> read_refs(ByteReader& in, const NodeRef& parent);

/// Whether each node begins no earlier than the previous node ends, as the nodes of zones do.
bool follow_in_time(const std::vector<NodeRef>& refs);

/// Writes the parent node of `children`, and returns its extent.
using WriteParent = std::function<Extent(const NodeRef& parent, const std::vector<NodeRef>& children)>;

/// Appends a leaf to a tree. `roots` are the nodes that have no parent yet, oldest first. Whenever kFanOut of them have
/// the same level, they get a parent.
void add_leaf(std::vector<NodeRef>& roots, const NodeRef& leaf, const WriteParent& write_parent);

/// Joins the roots into one, for a tree that will get no more leaves.
void close_tree(std::vector<NodeRef>& roots, const WriteParent& write_parent);

}  // namespace kymo::capture
