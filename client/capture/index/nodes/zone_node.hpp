// A node of a track's zone index, and its stored form.
//
// Each node has exact tables by name and by call path, and rows of buckets for drawing. A query merges the tables of
// whole nodes and decodes only the leaves at the two edges of its range, so its cost does not grow with the capture. A
// leaf's table by name is folded from its paths, and a parent's is merged from its children's.
#pragma once

#include "client/capture/index/nodes/path_table.hpp"
#include "client/capture/index/nodes/tree.hpp"
#include "client/capture/index/nodes/zone_rows.hpp"

namespace kymo::capture {

/// An upper bound on a leaf's events, however deep its stack is.
constexpr uint32_t kMaxLeafEvents = 5 * kMaxDepth;

struct OpenZone {
  LabelId label = kNoLabel;
  Nanos begin = 0;
};

void write_stack(Buffer& out, const std::vector<OpenZone>& stack);
std::vector<OpenZone> read_stack(ByteReader& in);

/// Leaves follow one another in time, and no zone is open between two leaves, except across a gap of lost events, whose
/// time belongs to no zone.
struct ZoneNode {
  std::vector<NodeRef> children;

  // A leaf has these fields instead of children.
  uint32_t stream = 0;
  std::vector<Extent> blocks;
  std::vector<OpenZone> stack;   // the zones that are open at the leaf's start
  uint32_t inherited_depth = 0;  // how many of `stack` are in the previous leaf too
  uint32_t kept_depth = 0;       // of the zones open at the leaf's end, how many continue; the rest are unfinished

  ZoneRows rows;

  /// A zone's count and length go to the leaf where it ends. A parent of very many names has no table.
  bool has_table = true;
  std::vector<NameRow> table;
  /// An encoded PathTable. Empty if the node has many paths in relation to its zones.
  std::string paths;

  /// The dictionary's count of renamings when `table` was last found to be right. Any reader may set it.
  mutable uint32_t checked_renamings = 0;

  /// Whether `table` may count a function under a name that it no longer has.
  [[nodiscard]] bool has_outdated_table(const Dictionary& dictionary) const;
  /// Rebuilds `table` from the paths, which are keyed by label. A node without paths loses its table.
  void update_table(const Dictionary& dictionary);

  void keep_paths(const PathTable& all, uint64_t zones);

  [[nodiscard]] size_t bytes() const;

  Extent write(Store& store) const;
  [[nodiscard]] bool read(const Store& store, const NodeRef& ref);
  /// Whether the dictionary has the node's labels and names. `PathTable::decode` checks those of `paths`.
  [[nodiscard]] bool fits(const Dictionary& dictionary) const;
};

/// False if the node's table shows that no zone of that name is open in the node.
bool may_have(const ZoneNode& node, NameId name);

/// Merges the children's summaries into a new node, and appends the node to the store. For use as a `WriteParent`.
Extent write_zone_parent(Store& store, const Dictionary& dictionary, const NodeRef& parent,
                         const std::vector<NodeRef>& children);

}  // namespace kymo::capture
