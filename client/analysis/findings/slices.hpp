// Totals by call path over equal slices of time, from the index. The checks for growth and for leaks look for trends in
// them.
#pragma once

#include <array>

#include "client/analysis/findings/check.hpp"
#include "client/capture/index/pair_map.hpp"

namespace kymo::analysis::checks {

constexpr size_t kSlices = 10;

/// The slices from `first` to `last`, both included.
inline Range slices_of(Range range, size_t first, size_t last) {
  const auto edge = [&](size_t index) {
    return range.from + static_cast<Nanos>(static_cast<__int128_t>(range.to - range.from) * index / kSlices);
  };
  return {edge(first), edge(last + 1)};
}

/// Call paths by their names, each with a value for every slice. Node 0 is the root, and a parent comes before its
/// children.
template <typename Value>
class SlicedPaths {
 public:
  static constexpr size_t kMostNodes = 50'000;

  struct Node {
    uint32_t parent = 0;
    NameId name = 0;
    std::array<Value, kSlices> slices{};
  };
  /// Where a row of a PathTable is counted. Beyond kMostNodes, that is the node of one of its callers.
  struct Slot {
    uint32_t node = 0;
    bool is_own = true;
  };

  std::vector<Slot> slots_for(const Dictionary& dictionary, const PathTable& table) {
    std::vector<Slot> slots(table.rows.size());
    for (size_t row = 1; row < slots.size(); ++row) {
      const Slot above = slots[table.rows[row].parent];
      const NameId name = dictionary.label(table.rows[row].label).name;
      uint32_t node = above.is_own ? children_.find(above.node, name) : 0;
      if (node == 0 && above.is_own && nodes.size() < kMostNodes) {
        node = children_(above.node, name) = static_cast<uint32_t>(nodes.size());
        nodes.push_back({above.node, name});
      }
      slots[row] = node != 0 ? Slot{node} : Slot{above.node, false};
    }
    return slots;
  }

  /// From the outside in.
  [[nodiscard]] std::vector<NameId> path_of(uint32_t node) const {
    std::vector<NameId> path;
    for (; node != 0; node = nodes[node].parent) path.push_back(nodes[node].name);
    std::reverse(path.begin(), path.end());
    return path;
  }

  [[nodiscard]] std::vector<std::string> stack_of(const Dictionary& dictionary, uint32_t node) const {
    std::vector<std::string> stack;
    for (const NameId name : path_of(node)) stack.push_back(dictionary.text(name));
    return stack;
  }

  std::vector<Node> nodes{1};

 private:
  PairMap children_;
};

/// The finished calls of one path that overlap one slice.
struct SliceCalls {
  uint64_t count = 0;
  double sum = 0;
  Nanos min = kEndOfTime;
};

struct SlicedCalls {
  SlicedPaths<SliceCalls> paths;
  std::vector<TrackIndex> tracks;  // those that were read
  /// False if tracks, paths or the later parts of slices were left out, to bound the cost.
  bool is_whole = true;
};

SlicedCalls slice_calls(Context& context);

/// What was allocated in a slice, less what was freed in it.
struct SliceBlocks {
  int64_t bytes = 0;
  int64_t blocks = 0;
};

/// `scope` has the tracks of one pool's traced stacks. `done` is the check's progress.
SlicedPaths<SliceBlocks> slice_blocks(Context& context, Scope scope, const std::string& pool, double done);

}  // namespace kymo::analysis::checks
