#pragma once

#include "client/capture/index/nodes/zone_leaf.hpp"
#include "client/capture/storage/capture.hpp"

namespace kymo::capture {

class Loader;

/// Buckets in a leaf's fine rows, which are made when it is read. They spare a picture from going through every zone.
constexpr uint32_t kFineBuckets = 1024;

/// One query's way into a capture's index, through the cache. A damaged part reads as an empty one.
class Reader {
 public:
  /// With a loader it never waits: what is not in the cache is requested, and comes back null for now.
  /// The loader must be destroyed before the capture.
  explicit Reader(Capture& capture, Loader* loader = nullptr) : capture_(&capture), loader_(loader) {}

  std::shared_ptr<const ZoneNode> zone_node(const NodeRef& ref);
  std::shared_ptr<const ZoneLeaf> zones(const NodeRef& leaf);
  std::shared_ptr<const ZoneRows> fine_rows(const NodeRef& leaf);
  std::shared_ptr<const PointNode> point_node(const NodeRef& ref);
  std::shared_ptr<const PointLeaf> points(const NodeRef& leaf);

  /// For a scan, which would only push more useful things out of the cache. It always waits.
  ZoneLeaf zones_once(const NodeRef& leaf);

  [[nodiscard]] bool waits() const { return loader_ == nullptr; }
  /// Only for one that does not wait: it counts a miss, and has `job` run with one that does. Jobs that are alike have
  /// the same `key`.
  void defer(uint64_t key, std::function<void(Reader&)> job);

  /// How often something has come back null. While this is 0, answers are whole.
  [[nodiscard]] uint64_t misses() const { return misses_; }
  [[nodiscard]] const Dictionary& dictionary() const { return capture_->dictionary; }

 private:
  enum class Part : uint8_t { node, leaf, fine_rows, job };

  template <typename T, typename Load>
  std::shared_ptr<const T> fetch(const NodeRef& ref, Part part, Load load);

  Capture* capture_;
  Loader* loader_;
  uint64_t misses_ = 0;
};

}  // namespace kymo::capture
