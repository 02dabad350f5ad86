// Averages over bins of time, which count from the capture's start. They come from the drawing summaries, so they feed
// pictures and never a number.
#pragma once

#include "client/viewer/timeline/columns/columns.hpp"

namespace kymo::viewer {

/// The bin length to draw: `wanted` times 1, 2, 5, 10 and so on, until it is at least a pixel wide. It is 0 for 0.
Nanos bin_for(Nanos wanted, const TimeView& view);

/// The track that a thread's heat strip is made from: its schedule if that has running times, and otherwise `track`.
const Track& measure_of(const Snapshot& snapshot, const Track& track);

/// The whole bins that a view touches.
class Bins {
 public:
  Bins(const TimeView& view, Nanos zero, Nanos length);

  [[nodiscard]] Range range_at(Nanos time) const;

  /// For each bin, the counter's mean over the time up to `end` in which it has a value. NaN where it has no value.
  [[nodiscard]] std::vector<double> means(Reader& reader, const Series& series, Nanos end) const;
  /// For each bin, the share of its time that is in any zone at `depth`. Negative where the bin has no such zone.
  [[nodiscard]] std::vector<float> busy_shares(Reader& reader, const Track& track, uint32_t depth = 0) const;

  [[nodiscard]] size_t index_of(Nanos time) const;
  [[nodiscard]] Nanos start_of(size_t index) const { return first_ + static_cast<Nanos>(index) * length_; }

 private:
  Nanos length_;
  Nanos first_;
  size_t count_;
  size_t columns_per_bin_;
  TimeView columns_;
};

}  // namespace kymo::viewer
