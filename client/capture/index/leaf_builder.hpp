// Builds a leaf of a track's zone index from blocks.
//
// A leaf covers about 12,000 events (up to 60,000 where stacks are deep) or 64 blocks. It only lists where its blocks
// lie in the file, so a quiet thread's small blocks need no repacking, and the file is only ever appended to.
#pragma once

#include "client/capture/index/nodes/zone_node.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::capture {

/// Accumulates a leaf's tables and drawing buckets as its blocks arrive. It keeps no events.
class LeafBuilder {
 public:
  /// `stack` has the zones that are open at `begin`. The outermost `inherited_depth` of them are in the previous leaf
  /// too.
  LeafBuilder(Dictionary& dictionary, uint32_t stream, Nanos begin, const std::vector<OpenZone>& stack,
              uint32_t inherited_depth);

  /// Summarizes one block by itself, as a `part` for `add`. Returns none unless the block is a checkpoint with zones,
  /// and no deeper than kMaxDrawnDepth. Any thread may call this.
  static std::optional<LeafBuilder> part_for(Dictionary& dictionary, uint32_t stream, const Block& block);

  /// Adds a block, which must start at this leaf's depth, and no earlier than the previous block ended. A `part` from
  /// `part_for` is merged instead of walking the block's events, if its stack matches the leaf's.
  void add(const Block& block, Extent extent, const LeafBuilder* part = nullptr);

  /// A deep stack makes a leaf longer, so that storing the stack and the drawing rows stays a small part of the file.
  [[nodiscard]] bool is_full() const;

  /// Updates `stack` to the zones that are open now. Its outermost `unchanged` entries are kept as they are.
  void update(std::vector<OpenZone>& stack, uint32_t unchanged) const;
  /// The bytes of memory that the blocks have added to this builder.
  [[nodiscard]] size_t growth() const {
    return rows_.bytes() + (paths_.rows.size() - 1 - node_.stack.size()) * sizeof(PathRow);
  }
  [[nodiscard]] uint64_t zones_with_lost_names() const { return lost_names_; }

  struct Leaf {
    NodeRef ref;
    ZoneNode node;
    uint64_t unfinished = 0;
  };
  /// Ends the leaf. Open zones become unfinished, except the outermost `kept_depth`, which continue in the next leaf.
  /// The builder cannot be used afterwards.
  Leaf finish(Nanos end, uint32_t kept_depth);

 private:
  class Walker;

  struct Frame {
    LabelId label;
    uint32_t path;
    Nanos begin;
    uint64_t key = UINT64_MAX;  // the parent's path and the label that `path` was found by
  };

  [[nodiscard]] bool leads_to(const LeafBuilder& part) const;
  void absorb(const LeafBuilder& part);

  Dictionary* dictionary_;
  NodeRef ref_;
  ZoneNode node_;
  ZoneRowsBuilder rows_;
  PathTable paths_;
  std::vector<Frame> frames_;  // the first is a stand-in for the parent of the outermost zones
  uint32_t depth_ = 0;
  // The outermost `entered_depth_` open zones are timed only from `entered_at_` on: the start of this leaf, or of the
  // last part that was merged.
  uint32_t entered_depth_ = 0;
  Nanos entered_at_;
  uint32_t inherited_depth_;  // how many of those zones have been summarized before `entered_at_`
  uint64_t events_ = 0;
  uint64_t bytes_ = 0;
  uint64_t lost_names_ = 0;
};

}  // namespace kymo::capture
