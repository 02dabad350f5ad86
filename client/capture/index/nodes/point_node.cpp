#include "client/capture/index/nodes/point_node.hpp"

#include <algorithm>
#include <cmath>

#include "client/capture/model/totals.hpp"

namespace kymo::capture {
namespace {

PointNode empty_node(const NodeRef& ref) {
  PointNode node;
  node.grid = Grid::covering(ref.begin, ref.end, kNodeBuckets);
  node.buckets.resize(node.grid.count);
  return node;
}

template <typename T>
bool is_length(T number) {
  return number >= -1 && number <= static_cast<T>(kGreatestTotal);
}

double merged_mean(const PointBucket& early, const PointBucket& late) {
  const auto span = static_cast<double>(late.last_time - early.first_time);
  if (late.first_time < early.last_time || span == 0) {
    const double share = static_cast<double>(late.count) / static_cast<double>(early.count + late.count);
    return early.mean * (1 - share) + late.mean * share;
  }
  const auto part = [&](double value, Nanos from, Nanos to) {
    return to != from ? value * (static_cast<double>(to - from) / span) : 0;
  };
  return part(early.mean, early.first_time, early.last_time) + part(early.last, early.last_time, late.first_time) +
         part(late.mean, late.first_time, late.last_time);
}

}  // namespace

size_t PointLeaf::bytes() const {
  size_t total = sizeof *this + points.capacity() * sizeof(Point);
  for (const Point& point : points) total += point.text.size() + point.attributes().size();
  return total;
}

Extent PointLeaf::write(Store& store) const {
  static_assert(sizeof(Point) >= 5 * kMaxVarintBytes);
  std::vector<uint8_t> room(bytes());
  ByteWriter out(room);
  out.put_uint(points.size());
  Nanos previous = 0;
  for (const Point& point : points) out.put_int(point.time - std::exchange(previous, point.time));
  for (const Point& point : points) out.put_uint(uint64_t{point.track} << 1U | (point.is_real ? 1U : 0U));
  uint64_t whole = 0;  // integers are stored as deltas
  for (const Point& point : points) {
    const auto number = static_cast<uint64_t>(point.number);
    out.put_int(point.is_real ? point.number : static_cast<int64_t>(number - std::exchange(whole, number)));
  }
  for (const Point& point : points) out.put_text(point.text);
  if (std::ranges::any_of(points, [](const Point& point) { return point.attribute_list != nullptr; })) {
    for (const Point& point : points) out.put_text(point.attributes());
  }
  return store.append_packed(ChunkKind::points, out.written());
}

bool PointLeaf::read(const Store& store, const NodeRef& ref, Extent extent) {
  std::vector<uint8_t> contents;
  if (!store.read_packed(extent, ChunkKind::points, contents)) return false;
  ByteReader in(contents);
  points.resize(in.get_uint32(kMaxBlockEvents));
  Nanos previous = 0;
  Nanos least = ref.begin;
  for (Point& point : points) {
    point.time = previous = in.get_time(previous);
    if (point.time < std::exchange(least, point.time) || point.time > ref.end) return false;
  }
  for (Point& point : points) {
    const uint64_t packed = in.get_uint();
    point.track = TrackIndex(packed >> 1U);
    point.is_real = (packed & 1U) != 0;
  }
  uint64_t whole = 0;
  for (Point& point : points) {
    point.number = point.is_real ? in.get_int() : static_cast<int64_t>(whole += static_cast<uint64_t>(in.get_int()));
    if (ref.ancestry.has_lengths && (point.is_real || !is_length(point.number))) return false;
  }
  for (Point& point : points) point.text = in.get_text();
  for (Point& point : std::span(points).first(in.done() ? 0 : points.size())) {
    if (const std::string_view list = in.get_text(); !list.empty())
      point.attribute_list = std::make_shared<const std::string>(list);
  }
  return in.ok();
}

void PointBucket::add(Nanos time, double value) {
  PointBucket one{.count = 1, .last = value, .last_time = time, .first_time = time, .mean = value};
  if (std::isfinite(value)) one.min = one.max = value;
  merge(one);
}

void PointBucket::merge(const PointBucket& other) {
  if (other.count != 0) {
    mean = count == 0                       ? other.mean
           : first_time <= other.first_time ? merged_mean(*this, other)
                                            : merged_mean(other, *this);
    first_time = std::min(first_time, other.first_time);
  }
  count += other.count;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  if (other.count != 0 && other.last_time >= last_time) {
    last = other.last;
    last_time = other.last_time;
  }
}

PointNode PointNode::summarize(const NodeRef& ref, const PointLeaf& leaf) {
  PointNode node = empty_node(ref);
  for (const Point& point : leaf.points) {
    node.buckets[static_cast<size_t>(node.grid.index_of(point.time))].add(point.time, point.value());
  }
  return node;
}

size_t PointNode::bytes() const {
  return sizeof *this + children.size() * sizeof(NodeRef) + buckets.size() * sizeof(PointBucket);
}

Extent PointNode::write(Store& store) const {
  Buffer out;
  write_refs(out, children);
  out.put_uint(points.offset);
  out.put_uint(points.size);
  int64_t index = 0;
  for (const PointBucket& bucket : buckets) {
    const Nanos start = grid.start_of(index++);
    out.put_uint(bucket.count);
    if (bucket.count == 0) continue;
    out.put_int(bucket.last_time - start);
    for (const double value : {bucket.min, bucket.max, bucket.last}) out.put_int(pack_real(value));
    if (bucket.count == 1) continue;
    out.put_int(bucket.first_time - start);
    out.put_int(pack_real(bucket.mean));
  }
  return store.append_packed(ChunkKind::point_node, out.written());
}

bool PointNode::read(const Store& store, const NodeRef& ref) {
  std::vector<uint8_t> contents;
  if (!store.read_packed(ref.extent, ChunkKind::point_node, contents)) return false;
  ByteReader in(contents);
  *this = empty_node(ref);
  children = read_refs(in, ref);
  points = {in.get_uint(), in.get_uint32()};
  int64_t index = 0;
  for (PointBucket& bucket : buckets) {
    const Nanos start = grid.start_of(index++);
    bucket.count = in.get_uint();
    if (bucket.count == 0) continue;
    bucket.last_time = in.get_time(start);
    for (double* value : {&bucket.min, &bucket.max, &bucket.last}) *value = unpack_real(in.get_int());
    bucket.first_time = bucket.count == 1 ? bucket.last_time : in.get_time(start);
    bucket.mean = bucket.count == 1 ? bucket.last : unpack_real(in.get_int());
    if (bucket.first_time < ref.begin || bucket.last_time < bucket.first_time || bucket.last_time > ref.end)
      return false;
    if (ref.ancestry.has_lengths && !(is_length(bucket.min) && is_length(bucket.max) && is_length(bucket.last)))
      return false;
  }
  return in.ok();
}

Extent write_point_parent(Store& store, const NodeRef& parent, const std::vector<NodeRef>& children) {
  PointNode node = empty_node(parent);
  node.children = children;
  for (const NodeRef& ref : children) {
    PointNode child;
    if (!child.read(store, ref)) continue;
    int64_t index = 0;
    for (const PointBucket& bucket : child.buckets) {
      node.buckets[static_cast<size_t>(node.grid.index_of(child.grid.start_of(index++)))].merge(bucket);
    }
  }
  return node.write(store);
}

}  // namespace kymo::capture
