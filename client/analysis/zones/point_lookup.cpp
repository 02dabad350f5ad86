#include "client/analysis/zones/point_lookup.hpp"

#include <cmath>

namespace kymo::analysis {
namespace {

enum class Order { oldest_first, newest_first };

/// Calls `visit(points)` for each loaded leaf that it reaches through nodes which `enter(ref)` accepts.
template <typename Enter, typename Visit>
void visit_point_leaves(Reader& reader, const std::vector<NodeRef>& refs, Order order, const Enter& enter,
                        const Visit& visit) {
  for (size_t step = 0; step < refs.size(); ++step) {
    const NodeRef& ref = refs[order == Order::oldest_first ? step : refs.size() - 1 - step];
    // After one cache miss the answer is incomplete anyway, and going on would request every other node too.
    const uint64_t misses = reader.misses();
    if (!enter(ref)) continue;
    if (ref.level == 0) {
      if (const auto leaf = reader.points(ref)) visit(leaf->points);
    } else if (const auto node = reader.point_node(ref)) {
      visit_point_leaves(reader, node->children, order, enter, visit);
    }
    if (reader.misses() != misses) return;
  }
}

auto first_from(const std::vector<Point>& points, Nanos time) {
  return std::partition_point(points.begin(), points.end(), [&](const Point& point) { return point.time < time; });
}

}  // namespace

std::optional<Point> point_at(Reader& reader, const Series& series, Nanos time) {
  std::optional<Point> best;
  visit_point_leaves(
      reader, series.roots, Order::newest_first,
      [&](const NodeRef& ref) { return ref.begin <= time && (!best || ref.end > best->time); },
      [&](const std::vector<Point>& points) {
        const auto after = first_from(points, time + 1);
        if (after != points.begin() && (!best || after[-1].time > best->time)) best = after[-1];
      });
  return best;
}

std::optional<Point> point_after(Reader& reader, const Series& series, Nanos time) {
  std::vector<Point> points = points_in(reader, series, {time + 1, kEndOfTime}, 1);
  if (points.empty()) return std::nullopt;
  return std::move(points[0]);
}

uint64_t count_points(Reader& reader, const Series& series, Range range) {
  uint64_t count = 0;
  visit_point_leaves(
      reader, series.roots, Order::oldest_first,
      [&](const NodeRef& ref) {
        const bool whole = ref.begin >= range.from && ref.end < range.to;
        if (whole) count += ref.count;
        return !whole && ref.begin < range.to && ref.end >= range.from;
      },
      [&](const std::vector<Point>& points) {
        count += static_cast<uint64_t>(first_from(points, range.to) - first_from(points, range.from));
      });
  return count;
}

bool visit_points(Reader& reader, const Series& series, Range range,
                  const std::function<bool(std::span<const Point>)>& visit) {
  bool wants_more = true;
  visit_point_leaves(
      reader, series.roots, Order::oldest_first,
      [&](const NodeRef& ref) { return wants_more && ref.begin < range.to && ref.end >= range.from; },
      [&](const std::vector<Point>& points) {
        wants_more = visit({first_from(points, range.from), first_from(points, std::max(range.from, range.to))});
      });
  return wants_more;
}

std::vector<Point> points_in(Reader& reader, const Series& series, Range range, size_t most) {
  std::vector<Point> found;
  visit_point_leaves(
      reader, series.roots, Order::oldest_first,
      [&](const NodeRef& ref) { return ref.begin < range.to && ref.end >= range.from; },
      [&](const std::vector<Point>& points) {
        const auto sorted = static_cast<ptrdiff_t>(found.size());
        const auto first = first_from(points, range.from);
        const ptrdiff_t count = std::min(first_from(points, range.to) - first, static_cast<ptrdiff_t>(most));
        if (count <= 0) return;
        found.insert(found.end(), first, first + count);
        std::inplace_merge(found.begin(), found.begin() + sorted, found.end(),
                           [](const Point& left, const Point& right) { return left.time < right.time; });
        if (found.size() < most) return;
        found.resize(most);
        range.to = found.back().time;
      });
  return found;
}

std::optional<Point> greatest_point(Reader& reader, const Series& series, Range range, double enough) {
  // No point below this can be the answer.
  const double floor = std::isfinite(enough) ? enough : range == Range{} ? series.total.max : -enough;
  std::optional<Point> best;
  // Leaves may overlap in time, so a later one can still hold an earlier point.
  const auto is_better = [&](double value, Nanos time) {
    if (std::isfinite(enough)) return value > floor && (!best || time < best->time);
    return value >= floor && (!best || value > best->value() || (value == best->value() && time < best->time));
  };
  visit_point_leaves(
      reader, series.roots, Order::oldest_first,
      [&](const NodeRef& ref) {
        if (ref.begin >= range.to || ref.end < range.from || !is_better(series.total.max, ref.begin)) return false;
        const auto node = reader.point_node(ref);
        return node != nullptr &&
               std::any_of(node->buckets.begin(), node->buckets.end(),
                           [&](const PointBucket& bucket) { return is_better(bucket.max, ref.begin); });
      },
      [&](const std::vector<Point>& points) {
        for (auto point = first_from(points, range.from); point != points.end() && point->time < range.to; ++point) {
          if (is_better(point->value(), point->time)) best = *point;
        }
      });
  return best;
}

double slow_frame_length(const Series& series, Nanos budget) {
  // A program that waits for the monitor overshoots its budget by a little in every other frame.
  constexpr double kOverBudget = 1.1;
  constexpr double kOverMean = 1.5;
  if (budget != 0) return kOverBudget * static_cast<double>(budget);
  return kOverMean * static_cast<double>(series.frames_time) /
         static_cast<double>(std::max<uint64_t>(series.frames, 1));
}

Nanos open_frame_length(const Snapshot& snapshot, const Series& series) {
  const Stream& stream = snapshot.streams[series.stream];
  if (stream.ending == Ending::exited || series.total.count == 0) return 0;
  // A cut has the boundary that ends its last frame, which is after the cut's own end.
  return std::max<Nanos>(stream.end - series.total.last_time, 0);
}

std::optional<Frame> frame_at(Reader& reader, const Series& series, Nanos time) {
  const std::optional<Point> begin = point_at(reader, series, time);
  if (!begin) return std::nullopt;
  Frame frame{count_points(reader, series, {kStartOfTime, time + 1}), begin->time, std::nullopt};
  if (const std::optional<Point> end = point_after(reader, series, time)) {
    frame.end = end->time;
    frame.is_interrupted = end->number == kUnknownLength;
  }
  return frame;
}

}  // namespace kymo::analysis
