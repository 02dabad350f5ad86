#include "client/capture/index/series_indexer.hpp"

#include <algorithm>

namespace kymo::capture {
namespace {

constexpr size_t kLeafPoints = 1024;
constexpr size_t kLeafTextBytes = size_t{128} << 10U;

bool is_earlier(const Point& left, const Point& right) {
  return left.time < right.time;
}

}  // namespace

void SeriesIndexer::add(Point&& point) {
  view_.reset();
  text_bytes_ += point.text.size();
  leaf_.points.push_back(std::move(point));
  if (leaf_.points.size() >= kLeafPoints || text_bytes_ >= kLeafTextBytes) seal();
}

Nanos SeriesIndexer::last_time() const {
  return leaf_.points.empty() ? series_.total.last_time : leaf_.points.back().time;
}

PointNode SeriesIndexer::summarize(Series& series, NodeRef& ref) {
  std::vector<Point>& points = leaf_.points;
  if (!std::is_sorted(points.begin(), points.end(), is_earlier))
    std::stable_sort(points.begin(), points.end(), is_earlier);
  if (series.kind == SeriesKind::frames) {
    Nanos previous = series.total.last_time;
    for (Point& point : points) {
      const bool is_known = point.number != kUnknownLength && previous != kStartOfTime && previous <= point.time;
      point.number = is_known ? point.time - previous : kUnknownLength;
      series.frames += is_known ? 1 : 0;
      add_to(series.frames_time, is_known ? point.number : 0);
      previous = std::max(previous, point.time);
    }
  }
  ref.begin = points.front().time;
  ref.end = points.back().time;
  ref.count = points.size();
  PointNode node = PointNode::summarize(ref, leaf_);
  for (const PointBucket& bucket : node.buckets) series.total.merge(bucket);
  return node;
}

WriteParent SeriesIndexer::parent_writer() const {
  return [store = store_](const NodeRef& parent, const std::vector<NodeRef>& children) {
    return write_point_parent(*store, parent, children);
  };
}

void SeriesIndexer::seal() {
  if (leaf_.points.empty()) return leaf_.points.shrink_to_fit();
  NodeRef ref;
  PointNode node = summarize(series_, ref);
  node.points = leaf_.write(*store_);
  ref.extent = node.write(*store_);
  add_leaf(series_.roots, ref, parent_writer());
  // Only a busy series keeps its memory.
  if (leaf_.points.size() < kLeafPoints) leaf_ = {};
  leaf_.points.clear();
  text_bytes_ = 0;
  view_.reset();
}

void SeriesIndexer::close() {
  seal();
  if (series_.roots.size() > 1) view_.reset();
  close_tree(series_.roots, parent_writer());
}

std::shared_ptr<const Series> SeriesIndexer::view() {
  if (view_ != nullptr) return view_;
  auto view = std::make_shared<Series>(series_);
  if (!leaf_.points.empty()) {
    NodeRef ref;
    auto node = std::make_shared<PointNode>(summarize(*view, ref));
    node->resident_points = std::make_shared<const PointLeaf>(leaf_);
    ref.make_resident(node);
    view->roots.push_back(ref);
  }
  return view_ = view;
}

}  // namespace kymo::capture
