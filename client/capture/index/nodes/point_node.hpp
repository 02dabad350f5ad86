// The index nodes of a series, such as a counter's values, frame boundaries, messages, or a track's gaps and problems.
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
  TrackIndex track{0};   // the track that the point was recorded on
  bool is_real = false;  // `number` is as `pack_real` made it
  std::string text;
  /// A message's attribute list, or null. Its `text` then ends with the suffix for them; see attributes.hpp.
  std::shared_ptr<const std::string> attribute_list;

  [[nodiscard]] std::string_view attributes() const { return attribute_list ? *attribute_list : std::string_view(); }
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
  /// The mean over the time from the first point to the last, with each value held until the next. Where the points of
  /// two merged buckets interleave, it is an estimate.
  double mean = 0;

  void add(Nanos time, double value);
  void merge(const PointBucket& other);
};

/// A node of a series' index. Threads deliver their points at different times, so the time ranges of neighbouring nodes
/// may overlap.
struct PointNode {
  std::vector<NodeRef> children;

  // A leaf has no children. Its points are either in the file or in memory.
  Extent points;
  std::shared_ptr<const PointLeaf> resident_points;

  Grid grid;
  std::vector<PointBucket> buckets;

  static PointNode summarize(const NodeRef& ref, const PointLeaf& leaf);

  [[nodiscard]] size_t bytes() const;
  Extent write(Store& store) const;
  [[nodiscard]] bool read(const Store& store, const NodeRef& ref);
};

/// Merges the children's buckets into a new node, and appends the node to the store. For use as a `WriteParent`.
Extent write_point_parent(Store& store, const NodeRef& parent, const std::vector<NodeRef>& children);

}  // namespace kymo::capture
