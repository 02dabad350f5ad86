#pragma once

#include "client/capture/index/nodes/path_table.hpp"
#include "client/capture/index/nodes/tree.hpp"
#include "client/capture/index/nodes/zone_rows.hpp"

namespace kymo::capture {

/// A leaf is full before it has so many, however deep its stack is.
constexpr uint32_t kMaxLeafEvents = 5 * kMaxDepth;

struct OpenZone {
  LabelId label = kNoLabel;
  Nanos begin = 0;
};

void write_stack(Buffer& out, const std::vector<OpenZone>& stack);
std::vector<OpenZone> read_stack(ByteReader& in);

/// A node of a thread's index. Leaves follow one another in time, and no zone is open between two of them, except
/// across a gap of lost events, whose time belongs to no zone.
struct ZoneNode {
  std::vector<NodeRef> children;

  // A leaf has these instead.
  uint32_t stream = 0;
  std::vector<Extent> blocks;
  std::vector<OpenZone> stack;   // open at its start
  uint32_t inherited_depth = 0;  // how many of those were in the leaf before
  uint32_t kept_depth = 0;       // of the zones open at its end, how many go on; the rest are unfinished

  ZoneRows rows;

  /// A zone's count and length go to the leaf where it ends. A parent of very many names has no table.
  bool has_table = true;
  std::vector<NameRow> table;
  /// An encoded PathTable. It is empty unless that is small beside the node's zones.
  std::string paths;

  /// The dictionary's count of renamings when `table` was last found to be right. Any reader may set it.
  mutable uint32_t checked_renamings = 0;

  /// Whether `table` may count a function under a name that it no longer has.
  [[nodiscard]] bool has_outdated_table(const Dictionary& dictionary) const;
  /// Makes `table` again from the paths, which go by label. A node without paths loses its table.
  void update_table(const Dictionary& dictionary);

  void keep_paths(const PathTable& all, uint64_t zones);

  [[nodiscard]] size_t bytes() const;

  Extent write(Store& store) const;
  [[nodiscard]] bool read(const Store& store, const NodeRef& ref);
};

/// False if its table shows that no zone of that name is open in it.
bool may_have(const ZoneNode& node, NameId name);

/// Merges the children's summaries into a new node. A `WriteParent`.
Extent write_zone_parent(Store& store, const NodeRef& parent, const std::vector<NodeRef>& children);

}  // namespace kymo::capture
