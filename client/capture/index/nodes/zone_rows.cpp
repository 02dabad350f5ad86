#include "client/capture/index/nodes/zone_rows.hpp"

#include <cmath>

namespace kymo::capture {
namespace {

/// Rounds a value that is not negative. This runs for every bucket, where a call to the C library would be too slow.
Nanos nearest(double value) {
  return (static_cast<Nanos>(2 * value) + 1) / 2;
}

}  // namespace

void ZoneRowsBuilder::cover(Nanos begin, Nanos end, uint32_t depth) {
  const Grid wanted = Grid::covering(begin, end, stride_);
  if (wanted.shift != grid_.shift) {
    ZoneRowsBuilder coarse(stride_);
    coarse.grid_ = wanted;
    coarse.cells_.resize(cells_.size());
    coarse.add(*this);
    cells_ = std::move(coarse.cells_);
  }
  grid_ = wanted;
  cells_.resize(std::max(cells_.size(), size_t{std::min(depth, kMaxDrawnDepth)} * stride_));
}

void ZoneRowsBuilder::add(const ZoneRowsBuilder& finer) {
  for (size_t depth = 0; depth < finer.depth(); ++depth) {
    for (uint32_t index = 0; index < finer.grid_.count; ++index) {
      const ZoneCell<Nanos>& from = finer.cells_[depth * finer.stride_ + index];
      if (from.label == kNoLabel) continue;
      ZoneCell<Nanos>& to = cells_[depth * stride_ + static_cast<size_t>(grid_.index_of(finer.grid_.start_of(index)))];
      to.add(from.label, from.busy, from.vote_margin + 1);
      to.begins += from.begins;
      to.ends += from.ends;
    }
  }
}

void ZoneRowsBuilder::add_across(ZoneCell<Nanos>* row, LabelId label, Nanos begin, Nanos end, bool begins, bool ends) {
  const int64_t first = grid_.index_of(begin);
  const int64_t last = grid_.index_of(end - 1);
  for (int64_t index = first; index <= last; ++index) {
    const Nanos time = std::min(end, grid_.start_of(index + 1)) - std::max(begin, grid_.start_of(index));
    row[index].add(label, time, time + 1);
  }
  row[first].begins += begins ? 1 : 0;
  row[last].ends += ends ? 1 : 0;
}

void ZoneRowsBuilder::add(const ZoneRows& finer) {
  const double unit = static_cast<double>(finer.grid.width()) / ZoneBucket::kFull;
  for (uint32_t depth = 0; depth < finer.depth() && size_t{depth} * stride_ < cells_.size(); ++depth) {
    int64_t index = 0;
    for (const ZoneBucket& bucket : finer.row(depth)) {
      const int64_t target = grid_.index_of(finer.grid.start_of(index++));
      if (bucket.label == kNoLabel || target < 0 || target >= grid_.count) continue;
      ZoneCell<Nanos>& cell = cells_[size_t{depth} * stride_ + static_cast<size_t>(target)];
      const Nanos busy = nearest(bucket.busy * unit);
      cell.add(bucket.label, busy, busy + 1);
      cell.begins += bucket.begins;
      cell.ends += bucket.ends;
    }
  }
}

ZoneRows ZoneRowsBuilder::build() const {
  ZoneRows rows{grid_, {}};
  rows.buckets.reserve(depth() * grid_.count);
  const double scale = ZoneBucket::kFull / static_cast<double>(grid_.width());
  for (size_t row = 0; row < cells_.size(); row += stride_) {
    for (const ZoneCell<Nanos>& cell : std::span(cells_).subspan(row, grid_.count)) {
      const double busy = std::min<double>(static_cast<double>(cell.busy) * scale, ZoneBucket::kFull);
      rows.buckets.push_back({cell.label, static_cast<uint16_t>(nearest(busy)),
                              static_cast<uint8_t>(std::min(cell.begins, 2U)),
                              static_cast<uint8_t>(std::min(cell.ends, 2U))});
    }
  }
  return rows;
}

}  // namespace kymo::capture
