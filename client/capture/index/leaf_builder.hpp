#pragma once

#include "client/capture/index/nodes/zone_node.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::capture {

/// Sums up a leaf of a thread's index as its blocks arrive. It keeps no events.
class LeafBuilder {
 public:
  /// `stack` is open at `begin`, and the first `inherited_depth` of it was in the leaf before.
  LeafBuilder(Dictionary& dictionary, uint32_t stream, Nanos begin, const std::vector<OpenZone>& stack,
              uint32_t inherited_depth);

  /// Sums up one block by itself, if that carries its stack. Any thread may do so.
  static std::optional<LeafBuilder> part_for(Dictionary& dictionary, uint32_t stream, const Block& block);

  /// The block must start at this leaf's depth, and no earlier than the one before it ended. Its `part` spares going
  /// through its events.
  void add(const Block& block, Extent extent, const LeafBuilder* part = nullptr);

  /// A deep stack makes a leaf longer, so that storing it and its rows stays a small part of the whole.
  [[nodiscard]] bool is_full() const;

  /// Brings a copy of its stack up to date, of which the outermost `unchanged` still are.
  void update(std::vector<OpenZone>& stack, uint32_t unchanged) const;
  /// The memory that its blocks have added to it.
  [[nodiscard]] size_t growth() const {
    return rows_.bytes() + (paths_.rows.size() - 1 - node_.stack.size()) * sizeof(PathRow);
  }
  [[nodiscard]] uint64_t zones_with_lost_names() const { return lost_names_; }

  struct Leaf {
    NodeRef ref;
    ZoneNode node;
    uint64_t unfinished = 0;
  };
  /// Ends the leaf, and with it all open zones but the outermost `kept_depth`. The builder is spent after this.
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
  // So many of the open zones are summed up only from that time on: the start of this leaf, or of its last part.
  uint32_t entered_depth_ = 0;
  Nanos entered_at_;
  uint32_t inherited_depth_;  // those of them that have been summed up before it
  uint64_t events_ = 0;
  uint64_t bytes_ = 0;
  uint64_t lost_names_ = 0;
};

}  // namespace kymo::capture
