// What the index trees of zones and of points have in common.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "client/capture/storage/store.hpp"
#include "common/base/buffer.hpp"
#include "common/base/time.hpp"

namespace kymo::capture {

constexpr size_t kFanOut = 16;

/// Where a node hangs. It is not stored, but follows from the way to the node, and holds a forged index to being trees.
struct Ancestry {
  uint64_t after = 0;        // the node and all under it lie after this offset
  uint32_t tree = 0;         // differs between the trees of one manifest
  bool has_lengths = false;  // its points' numbers are lengths of time, or -1

  bool operator==(const Ancestry&) const = default;
};

/// What is known of a node without reading it.
///
/// A node is written right after its last child, so offsets also give the order of a tree's leaves.
struct NodeRef {
  static constexpr uint32_t kDetails = 1;
  static constexpr uint32_t kAmounts = 2;

  Extent extent;
  uint32_t level = 0;  // 0 for a leaf
  Nanos begin = 0;
  Nanos end = 0;
  uint64_t count = 0;      // points, or zones that end here
  uint32_t min_depth = 0;  // the fewest zones that are open at any moment in it
  uint32_t details = 0;    // whether any zone gets a text or number in it, and whether any gets an amount
  Ancestry ancestry;

  /// The newest leaf of a live track is still growing, and so is in memory, not in the file.
  std::shared_ptr<const void> resident;

  /// Gives a resident leaf an offset of its own, beyond any file.
  void make_resident(std::shared_ptr<const void> node);
};

/// Sums up the children. The extent is left for the caller.
NodeRef parent_of(const std::vector<NodeRef>& children);

void write_refs(Buffer& out, const std::vector<NodeRef>& refs);
/// Accepts only nodes that lie in order before `parent`, below it and within its times. So a damaged tree has no cycle,
/// and no two ways to one node.
std::vector<NodeRef> read_refs(ByteReader& in, const NodeRef& parent);

/// Whether each begins no earlier than the one before it ends, as the nodes of zones do.
bool follow_in_time(const std::vector<NodeRef>& refs);

/// Writes the node above some children, and says where.
using WriteParent = std::function<Extent(const NodeRef& parent, const std::vector<NodeRef>& children)>;

/// `roots` are the nodes that have no parent yet, oldest first. Every kFanOut of one level get one.
void add_leaf(std::vector<NodeRef>& roots, const NodeRef& leaf, const WriteParent& write_parent);

/// Leaves one root, for a tree that will get no more leaves.
void close_tree(std::vector<NodeRef>& roots, const WriteParent& write_parent);

}  // namespace kymo::capture
