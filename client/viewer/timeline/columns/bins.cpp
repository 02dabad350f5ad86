#include "client/viewer/timeline/columns/bins.hpp"

#include <cmath>

#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::viewer {

Nanos bin_for(Nanos wanted, const TimeView& view) {
  for (Nanos power = wanted; power != 0 && power < kEndOfTime / 10; power *= 10) {
    for (const Nanos length : {power, 2 * power, 5 * power}) {
      if (static_cast<double>(length) >= view.scale()) return length;
    }
  }
  return 0;
}

const Track& measure_of(const Snapshot& snapshot, const Track& track) {
  const bool has_times = track.schedule != kNoTrack && snapshot.tracks[track.schedule]->precision != Precision::edges;
  return has_times ? *snapshot.tracks[track.schedule] : track;
}

Bins::Bins(const TimeView& view, Nanos zero, Nanos length)
    : length_(length),
      first_(zero + std::max<Nanos>(view.range().from - zero, 0) / length * length),
      count_(static_cast<size_t>(std::max<Nanos>(view.range().to - first_, 0) / length) + 1),
      columns_per_bin_(
          static_cast<size_t>(std::min<double>(std::ceil(static_cast<double>(length) / view.scale()), view.width()))) {
  columns_.resize(static_cast<int>(count_ * columns_per_bin_));
  columns_.show({first_, start_of(count_)}, 0);
}

size_t Bins::index_of(Nanos time) const {
  return std::min(static_cast<size_t>(std::max<Nanos>(time - first_, 0) / length_), count_ - 1);
}

Range Bins::range_at(Nanos time) const {
  return {start_of(index_of(time)), start_of(index_of(time) + 1)};
}

std::vector<double> Bins::means(Reader& reader, const Series& series, Nanos end) const {
  std::vector<double> sums(count_);
  std::vector<double> shares(count_);
  Nanos reached = first_;
  const auto hold = [&](double value, Nanos until) {
    for (until = std::min(until, start_of(count_)); reached < until;) {
      const size_t index = index_of(reached);
      const Nanos from = std::exchange(reached, std::min(until, start_of(index + 1)));
      const double share = static_cast<double>(reached - from) / static_cast<double>(length_);
      if (!std::isfinite(value)) continue;
      sums[index] += value * share;
      shares[index] += share;
    }
  };
  const std::optional<Point> before = point_at(reader, series, first_ - 1);
  double value = before ? before->value() : NAN;
  for (const PointBucket& cell : point_columns(reader, series, columns_)) {
    if (cell.count == 0) continue;
    hold(value, cell.first_time);
    hold(cell.mean, cell.last_time);
    value = cell.last;
  }
  hold(value, end);
  for (size_t index = 0; index < count_; ++index) sums[index] = shares[index] > 0 ? sums[index] / shares[index] : NAN;
  return sums;
}

std::vector<float> Bins::busy_shares(Reader& reader, const Track& track, uint32_t depth) const {
  std::vector<float> shares(count_, -1);
  const std::vector<ZoneColumn> cells = zone_columns(reader, track, columns_, depth, depth + 1);
  for (size_t column = 0; column < cells.size(); ++column) {
    float& share = shares[column / columns_per_bin_];
    if (cells[column].label != kNoLabel)
      share = std::max(share, 0.0F) + cells[column].busy / static_cast<float>(columns_per_bin_);
  }
  return shares;
}

}  // namespace kymo::viewer
