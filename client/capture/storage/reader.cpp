#include "client/capture/storage/reader.hpp"

#include <cassert>

#include <tuple>

#include "client/capture/executor/loader.hpp"

namespace kymo::capture {
namespace {

/// A cached part, with the reference that it was validated against. The validation does not hold for a different
/// reference.
template <typename T>
struct Checked {
  T part;
  NodeRef ref;

  [[nodiscard]] bool is_for(const NodeRef& other) const {
    return std::tie(ref.level, ref.begin, ref.end, ref.ancestry) ==
           std::tie(other.level, other.begin, other.end, other.ancestry);
  }
};

/// The type is part of the key, so that a damaged index cannot make a part be read as another type.
Cache::Key key_of(const NodeRef& ref, uint8_t part, bool is_of_points) {
  return ref.extent.offset << 3U | uint64_t{part} << 1U | (is_of_points ? 1U : 0U);
}

bool read_zones(Capture& capture, const NodeRef& ref, ZoneLeaf& leaf) {
  if (leaf.read(capture.store, capture.dictionary, ref, *Reader(capture).zone_node(ref))) return true;
  capture.has_unreadable_blocks = true;
  return false;
}

}  // namespace

template <typename T, typename Load>
std::shared_ptr<const T> Reader::fetch(const NodeRef& ref, Part part, Load load) {
  constexpr bool kOfPoints = std::is_same_v<T, PointNode> || std::is_same_v<T, PointLeaf>;
  const Cache::Key key = key_of(ref, static_cast<uint8_t>(part), kOfPoints);
  Cache* const cache = std::is_same_v<T, ZoneLeaf> && leaves_ != nullptr ? leaves_ : &capture_->cache;
  if (Cache::Value found = cache->find(key)) {
    const auto* checked = static_cast<const Checked<T>*>(found.get());
    if (checked->is_for(ref)) return {found, &checked->part};
    capture_->has_unreadable_parts = true;
    return std::make_shared<T>();
  }

  auto job = [capture = capture_, cache, ref, key, load] {
    auto value = std::make_shared<Checked<T>>();
    value->ref = ref;
    value->ref.resident = nullptr;
    if (!load(*capture, ref, value->part)) {
      value->part = {};
      capture->has_unreadable_parts = true;
    }
    cache->insert(key, value, value->part.bytes() + sizeof ref, ref.resident);
    return std::shared_ptr<const T>(value, &value->part);
  };
  if (loader_ == nullptr) return job();
  ++misses_;
  loader_->request(key, std::move(job));
  return nullptr;
}

std::shared_ptr<const ZoneNode> Reader::zone_node(const NodeRef& ref) {
  const auto load = [](Capture& capture, const NodeRef& at, ZoneNode& node) {
    return node.read(capture.store, at) && node.fits(capture.dictionary);
  };
  auto node = ref.resident != nullptr ? std::static_pointer_cast<const ZoneNode>(ref.resident)
                                      : fetch<ZoneNode>(ref, Part::node, load);
  if (node == nullptr || !node->has_outdated_table(dictionary())) return node;

  // Other readers may hold the node, so a corrected copy takes its place.
  const auto copy = std::make_shared<Checked<ZoneNode>>(Checked<ZoneNode>{*node, ref});
  copy->part.update_table(dictionary());
  if (ref.resident == nullptr)
    capture_->cache.insert(key_of(ref, static_cast<uint8_t>(Part::node), false), copy, copy->part.bytes() + sizeof ref);
  return {copy, &copy->part};
}

std::shared_ptr<const ZoneLeaf> Reader::zones(const NodeRef& leaf) {
  return fetch<ZoneLeaf>(leaf, Part::leaf, read_zones);
}

ZoneLeaf Reader::zones_once(const NodeRef& leaf) {
  ZoneLeaf zones;
  if (read_zones(*capture_, leaf, zones)) return zones;
  capture_->has_unreadable_parts = true;
  return {};
}

void Reader::defer(uint64_t key, std::function<void(Reader&)> job) {
  assert(!waits());
  ++misses_;
  loader_->request(key << 3U | static_cast<uint64_t>(Part::job) << 1U, [capture = capture_, job = std::move(job)] {
    Reader reader(*capture);
    job(reader);
  });
}

std::shared_ptr<const ZoneRows> Reader::fine_rows(const NodeRef& leaf) {
  return fetch<ZoneRows>(leaf, Part::fine_rows, [](Capture& capture, const NodeRef& at, ZoneRows& rows) {
    ZoneLeaf zones;
    if (!read_zones(capture, at, zones)) return false;
    rows = zones.summarize(at, kFineBuckets);
    return true;
  });
}

std::shared_ptr<const PointNode> Reader::point_node(const NodeRef& ref) {
  if (ref.resident != nullptr) return std::static_pointer_cast<const PointNode>(ref.resident);
  return fetch<PointNode>(ref, Part::node, [](Capture& capture, const NodeRef& at, PointNode& node) {
    return node.read(capture.store, at);
  });
}

std::shared_ptr<const PointLeaf> Reader::points(const NodeRef& leaf) {
  if (leaf.resident != nullptr) return point_node(leaf)->resident_points;
  return fetch<PointLeaf>(leaf, Part::leaf, [](Capture& capture, const NodeRef& at, PointLeaf& points) {
    return points.read(capture.store, at, Reader(capture).point_node(at)->points);
  });
}

}  // namespace kymo::capture
