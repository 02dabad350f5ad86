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

  /// The one that was last published, without inspectors' tracks.
  [[nodiscard]] std::shared_ptr<const Snapshot> own_snapshot() const {
    const std::lock_guard lock(mutex_);
    return own_;
  }

  void publish(std::shared_ptr<const Snapshot> snapshot);
  /// From now on, these follow the threads of each snapshot. Their parents are indices among themselves.
  void publish_inspectors(std::vector<std::shared_ptr<const Track>> tracks);

  Store store;
  Dictionary dictionary;
  Cache cache;
  /// Of the file that it was opened from, if that is whole and so can be appended to.
  std::optional<FileStamp> whole_file;
  std::atomic<bool> has_unreadable_parts = false;   // found by readers, after it was opened; see `rebuild_index`
  std::atomic<bool> has_unreadable_blocks = false;  // those parts are not only index

 private:
  void combine();

  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> own_ = std::make_shared<Snapshot>();
  std::vector<std::shared_ptr<const Track>> inspectors_;
  std::shared_ptr<const Snapshot> snapshot_ = own_;
};

}  // namespace kymo::capture
