// Ties together a capture's bytes, dictionary, cache and latest snapshot.
#pragma once

#include "client/capture/model/snapshot.hpp"
#include "client/capture/storage/cache.hpp"

namespace kymo::capture {

constexpr size_t kDefaultCacheBytes = size_t{256} << 20U;

/// A capture, live or opened. Any thread may read it, through a snapshot and a Reader.
class Capture {
 public:
  Capture(File file, Store::Access access, size_t cache_bytes = kDefaultCacheBytes)
      : store(std::move(file), access), cache(cache_bytes) {}

  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() const {
    const std::lock_guard lock(mutex_);
    return snapshot_;
  }

  /// The snapshot that was last published, without inspectors' tracks.
  [[nodiscard]] std::shared_ptr<const Snapshot> own_snapshot() const {
    const std::lock_guard lock(mutex_);
    return own_;
  }

  void publish(std::shared_ptr<const Snapshot> snapshot);
  /// Appends these tracks and series to each snapshot from now on. The `parent` fields are indices into `tracks`.
  void publish_inspectors(std::vector<std::shared_ptr<const Track>> tracks,
                          std::vector<std::shared_ptr<const Series>> plots = {});

  Store store;
  Dictionary dictionary;
  Cache cache;
  /// The stamp of the file that the capture was opened from, if that file is complete and so can be appended to.
  std::optional<FileStamp> whole_file;
  std::atomic<bool> has_unreadable_parts = false;   // found by readers, after it was opened; see `rebuild_index`
  std::atomic<bool> has_unreadable_blocks = false;  // the unreadable parts include blocks, and not only index chunks

 private:
  void combine();

  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> own_ = std::make_shared<Snapshot>();
  std::vector<std::shared_ptr<const Track>> inspectors_;
  std::vector<std::shared_ptr<const Series>> plots_;
  std::shared_ptr<const Snapshot> snapshot_ = own_;
};

}  // namespace kymo::capture
