// Builds a scope's call tree, top-down or bottom-up, by adding up the path tables from `visit_reshaped_paths`.
#pragma once

#include "client/analysis/scope_walk.hpp"

namespace kymo::analysis {

/// A NameId, or a TrackIndex if kThreadKey is set.
using TreeKey = uint32_t;
constexpr TreeKey kThreadKey = 1U << 31U;

/// Top-down, a node is the zones with one chain of callers. Bottom-up, it is the zones of the outermost node's name
/// that were called through that chain: `count` is theirs, `total` their self value, and `self` the part of it that
/// has no further caller.
struct TreeNode {
  TreeKey key = 0;
  LabelId label = kNoLabel;  // the label of one of its zones
  uint32_t parent = 0;
  uint32_t depth = 0;
  uint32_t first_child = 0;
  uint32_t next = 0;    // the next sibling, or 0
  bool is_cut = false;  // the node has children that the tree lacks
  uint64_t count = 0;
  uint64_t own_count = 0;  // for samples: how many make up `self`
  int64_t total = 0;
  int64_t self = 0;
  Nanos unknown = 0;  // the wall time that `total` leaves out, since its scheduling was not observed
};

struct TreeRequest {
  static constexpr size_t kUsualNodes = 200'000;

  bool is_bottom_up = false;
  bool has_threads = false;  // the first level has a node for each thread
  NameId metric = Metric::kTime;
  std::vector<TreeKey> path;  // build only the subtree under the node with these keys
  /// A tree that would be larger loses its deepest levels, though never the first. What is left is exact.
  size_t most_nodes = kUsualNodes;
  uint32_t most_depth = UINT32_MAX;
};

/// Node 0 is the root, and a parent comes before its children.
struct CallTree {
  std::vector<TreeNode> nodes{1};
  std::vector<Metric> metrics{1};  // all metrics that the scope has
  Metric metric;
  bool is_bottom_up = false;
  bool has_unknown = false;  // the metric is time on a core, so each node has its unknown time
  uint32_t idle_node = 0;    // the node that idle threads are folded into, or 0

  /// The root's total without the idle threads, which is what shares are of.
  [[nodiscard]] int64_t active_total() const { return nodes[0].total - (idle_node != 0 ? nodes[idle_node].total : 0); }

  [[nodiscard]] std::vector<TreeKey> path_to(uint32_t node) const;

  enum class Order { total, self, count, name };
  /// The node's children, greatest first, or alphabetically for Order::name. Idle threads come last.
  [[nodiscard]] std::vector<uint32_t> children_of(uint32_t node, Order order, const Dictionary& dictionary) const;

  /// Expands a cut node with the children of `branch`, a tree that was requested with that node's path.
  void graft(uint32_t node, const CallTree& branch);
};

/// Returns nullopt if cancelled.
std::optional<CallTree> call_tree(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                  const TreeRequest& request, const OnProgress& on_progress = {});

/// The zone name or thread title for a key. The text is not escaped for printing.
std::string name_of(TreeKey key, const Snapshot& snapshot, const Dictionary& dictionary);

}  // namespace kymo::analysis
