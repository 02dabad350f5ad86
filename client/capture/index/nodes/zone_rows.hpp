// The summary that zones are drawn from: for each depth, a row of buckets. Statistics are never computed from it.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "client/capture/index/nodes/grid.hpp"
#include "client/capture/model/dictionary.hpp"

namespace kymo::capture {

/// Zones deeper than this count in all statistics, but are not drawn.
constexpr uint32_t kMaxDrawnDepth = 256;

struct ZoneBucket {
  static constexpr uint16_t kFull = UINT16_MAX;

  LabelId label = kNoLabel;  // the label with most of the time
  uint16_t busy = 0;         // the share of the bucket's width that zones cover; kFull is all of it
  uint8_t begins = 0;        // 0, 1, or 2 for more
  uint8_t ends = 0;
};

struct ZoneRows {
  Grid grid;
  std::vector<ZoneBucket> buckets;  // row after row

  [[nodiscard]] uint32_t depth() const {
    return grid.count != 0 ? static_cast<uint32_t>(buckets.size() / grid.count) : 0;
  }
  [[nodiscard]] std::span<const ZoneBucket> row(uint32_t depth) const {
    return {buckets.data() + size_t{depth} * grid.count, grid.count};
  }
  [[nodiscard]] size_t bytes() const { return buckets.size() * sizeof(ZoneBucket); }
};

/// What has been seen in one bucket or pixel column. `Weight` is a length of time in any unit.
template <typename Weight>
struct ZoneCell {
  Weight busy = 0;
  Weight vote_margin = 0;
  LabelId label = kNoLabel;
  uint32_t begins = 0;
  uint32_t ends = 0;

  /// A weighted majority vote: a label that has over half of the weight always wins. `vote` must be above 0.
  void add(LabelId candidate, Weight time, Weight vote) {
    busy += time;
    const Weight balance = candidate == label ? vote_margin + vote : vote_margin - vote;
    label = balance < 0 ? candidate : label;
    vote_margin = balance < 0 ? -balance : balance;
  }
};

class ZoneRowsBuilder {
 public:
  explicit ZoneRowsBuilder(uint32_t most_buckets = kNodeBuckets) : stride_(most_buckets) {}

  /// Makes room for everything up to `depth` rows and between the two times. `begin` stays the same in every call.
  void cover(Nanos begin, Nanos end, uint32_t depth);

  /// Adds the part of a zone from `begin` to `end`. `begins` and `ends` say whether those times are the zone's own
  /// edges.
  void add(uint32_t depth, LabelId label, Nanos begin, Nanos end, bool begins, bool ends) {
    if (depth >= kMaxDrawnDepth) return;
    ZoneCell<Nanos>* row = &cells_[size_t{depth} * stride_];
    const int64_t index = grid_.index_of(begin);
    if (index != grid_.index_of(end)) [[unlikely]] {
      return add_across(row, label, begin, end, begins, ends);
    }
    ZoneCell<Nanos>& cell = row[index];
    cell.add(label, end - begin, end - begin + 1);
    cell.begins += begins ? 1 : 0;
    cell.ends += ends ? 1 : 0;
  }

  /// Direct access to the cells, for a hot loop. Valid until the next `cover`.
  struct Cells {
    ZoneCell<Nanos>* first;
    ptrdiff_t stride;
    Grid grid;
  };
  Cells cells() { return {cells_.data(), stride_, grid_}; }

  /// Merges rows whose grid is no coarser than this builder's.
  void add(const ZoneRows& finer);
  /// Merges another builder's cells. This builder must already cover all of them.
  void add(const ZoneRowsBuilder& finer);

  [[nodiscard]] ZoneRows build() const;
  [[nodiscard]] size_t depth() const { return cells_.size() / stride_; }
  [[nodiscard]] size_t bytes() const { return cells_.size() * sizeof(ZoneCell<Nanos>); }

 private:
  void add_across(ZoneCell<Nanos>* row, LabelId label, Nanos begin, Nanos end, bool begins, bool ends);

  uint32_t stride_;
  Grid grid_;
  std::vector<ZoneCell<Nanos>> cells_;
};

}  // namespace kymo::capture
