// Reads one track's zones or samples in order, with bounded read-ahead, for EventWalk (event_walk.hpp).
#pragma once

#include "client/analysis/gate.hpp"

namespace kymo::formats {

/// Sampled stacks, each once. The first is the empty one.
struct StackTable {
  struct Frame {
    uint32_t callers = 0;
    NameId name = 0;
  };

  uint32_t add(uint32_t callers, NameId name);

  std::vector<Frame> frames{1};
  std::unordered_map<uint64_t, uint32_t> frame_indices;
};

/// What the readers of one scope share.
struct TrackReadContext {
  Reader reader;
  const Snapshot& snapshot;
  const Scope& scope;
  Range range;  // the scope's, or its call's
  Gates::Tracks gate_tracks;
  StackTable stacks;
  size_t held_bytes = 0;
  size_t most_bytes = 0;
  bool has_cut_zones = false;
  bool has_cut_details = false;
};

/// Gives one track's zones, whole and in the order in which they began, or else its samples.
class TrackReader {
 public:
  static constexpr size_t kMostDetails = 1000;

  struct Item {
    Nanos begin = 0;
    Nanos end = 0;
    LabelId label = kNoLabel;
    uint32_t depth = 0;
    uint32_t closes = 0;  // earlier zones of this depth or deeper have ended before it
    bool is_unfinished = false;
    std::vector<ZoneDetail> details;
    // Of a sample.
    uint32_t stack = 0;
    int64_t count = 0;
    int64_t weight = 0;
  };

  TrackReader(TrackReadContext& reading, const Track& track, bool gives_samples);

  /// The next item that has been read, or null.
  Item* front() { return next_ < items_.size() ? &items_[next_] : nullptr; }
  void pop();

  [[nodiscard]] bool has_more() const { return !waiting_.empty(); }
  /// No unread item begins before this time. Requires `has_more()`.
  [[nodiscard]] Nanos next_time() const { return waiting_.back().begin; }
  /// Opens one node, which may yield no items. Requires `has_more()`, and that `front()` is null.
  void read();

 private:
  void wait_for(const std::vector<NodeRef>& refs);
  [[nodiscard]] bool is_inside(uint32_t depth, const Zone& zone) const;
  [[nodiscard]] bool is_full() const;
  void keep(Item item);
  bool read_zones(const NodeRef& ref, const ZoneLeaf& leaf);
  bool read_samples(const ZoneLeaf& leaf);
  void follow(const std::vector<NodeRef>& refs, const NodeRef& after, std::vector<Item>& open, uint32_t outermost,
              uint32_t& depth);
  void add_detail(Item& item, const ZoneDetail& detail);

  TrackReadContext& read_context_;
  const Track& thread_;
  bool gives_samples_;
  bool is_narrowed_;  // whether the scope's function, call and gates apply; false for spans and states
  std::unique_ptr<Gates> gates_;
  std::vector<NodeRef> waiting_;  // nodes yet to be opened; the next is last
  size_t taken_ = 0;              // how many of the next leaf's zones or amounts have been read
  bool is_first_leaf_ = true;
  uint32_t closes_ = 0;
  std::vector<Item> items_;
  size_t next_ = 0;
  size_t bytes_ = 0;
  std::vector<ZoneDetail> open_labels_;  // of the sample that the last leaf has left open
};

}  // namespace kymo::formats
