// Reads the nodes and leaves of a capture's index, for queries and for drawing.
#pragma once

#include "client/capture/index/nodes/zone_leaf.hpp"
#include "client/capture/storage/capture.hpp"

namespace kymo::capture {

class Loader;

/// The buckets in a leaf's fine rows, which are built when the leaf is read. With them, drawing need not visit every
/// zone.
constexpr uint32_t kFineBuckets = 1024;

/// The size of the cache for `Reader::with_leaves_in`. It holds the leaves that are read ahead, and a few more.
constexpr size_t kScanCacheBytes = size_t{32} << 20U;

/// One query's access to a capture's index, through the cache. A damaged part reads as empty.
class Reader {
 public:
  /// With a loader, the reader never waits: a part that is not in the cache is requested, and returned as null for now.
  /// The loader must be destroyed before the capture.
  explicit Reader(Capture& capture, Loader* loader = nullptr) : capture_(&capture), loader_(loader) {}

  /// A blocking reader that keeps its leaves of zones in `leaves`, for a scan that must not evict more useful parts.
  [[nodiscard]] Reader with_leaves_in(Cache& leaves) const {
    Reader reader(*capture_);
    reader.leaves_ = &leaves;
    return reader;
  }

  std::shared_ptr<const ZoneNode> zone_node(const NodeRef& ref);
  std::shared_ptr<const ZoneLeaf> zones(const NodeRef& leaf);
  std::shared_ptr<const ZoneRows> fine_rows(const NodeRef& leaf);
  std::shared_ptr<const PointNode> point_node(const NodeRef& ref);
  std::shared_ptr<const PointLeaf> points(const NodeRef& leaf);

  /// Decodes a leaf without caching it, for a scan that would only evict more useful parts. Always waits.
  ZoneLeaf zones_once(const NodeRef& leaf);

  [[nodiscard]] bool waits() const { return loader_ == nullptr; }
  /// Counts a miss, and has the loader run `job` with a reader that waits. Equivalent jobs have the same `key`. Only
  /// for a reader with a loader.
  void defer(uint64_t key, std::function<void(Reader&)> job);

  /// How many requests have been left to the loader. While this is 0, answers are complete.
  [[nodiscard]] uint64_t misses() const { return misses_; }
  [[nodiscard]] const Dictionary& dictionary() const { return capture_->dictionary; }
  [[nodiscard]] Capture& capture() const { return *capture_; }
  [[nodiscard]] const Store& store() const { return capture_->store; }

 private:
  enum class Part : uint8_t { node, leaf, fine_rows, job };

  template <typename T, typename Load>
  std::shared_ptr<const T> fetch(const NodeRef& ref, Part part, Load load);

  Capture* capture_;
  Loader* loader_;
  Cache* leaves_ = nullptr;
  uint64_t misses_ = 0;
};

}  // namespace kymo::capture
