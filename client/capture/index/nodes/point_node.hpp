// The index of a series: a counter's values, a frame's boundaries, messages, or marks on a thread.
#pragma once

#include <limits>
#include <string>

#include "client/capture/index/nodes/grid.hpp"
#include "client/capture/index/nodes/tree.hpp"
#include "client/capture/model/indices.hpp"

namespace kymo::capture {

/// What `number` means depends on the series: see SeriesKind.
struct Point {
  Nanos time = 0;
  int64_t number = 0;
  TrackIndex track{0};   // that it was recorded on
  bool is_real = false;  // `number` is as `pack_real` made it
  std::string text;

  [[nodiscard]] double value() const { return is_real ? unpack_real(number) : static_cast<double>(number); }
};

struct PointLeaf {
  std::vector<Point> points;  // in order of time

  [[nodiscard]] size_t bytes() const;
  Extent write(Store& store) const;
  [[nodiscard]] bool read(const Store& store, const NodeRef& ref, Extent extent);
};

/// The points of one bucket or pixel column. Values that are not finite stay out of `min` and `max`.
struct PointBucket {
  uint64_t count = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double last = 0;
  Nanos last_time = kStartOfTime;
  Nanos first_time = kEndOfTime;
  /// Over the time from the first point to the last, with each value held until the next. Where the points of two
  /// merged buckets interleave, it is an estimate.
  double mean = 0;

  void add(Nanos time, double value);
  void merge(const PointBucket& other);
};

/// Threads deliver their points at different times, so the spans of neighbouring nodes may overlap.
struct PointNode {
  std::vector<NodeRef> children;

  // A leaf has one of these instead.
  Extent points;
  std::shared_ptr<const PointLeaf> resident_points;

  Grid grid;
  std::vector<PointBucket> buckets;

  static PointNode summarize(const NodeRef& ref, const PointLeaf& leaf);

  [[nodiscard]] size_t bytes() const;
  Extent write(Store& store) const;
  [[nodiscard]] bool read(const Store& store, const NodeRef& ref);
};

/// A `WriteParent`.
Extent write_point_parent(Store& store, const NodeRef& parent, const std::vector<NodeRef>& children);

}  // namespace kymo::capture
