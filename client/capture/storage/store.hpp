// The append-only storage of a capture's chunks.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "client/capture/storage/file.hpp"
#include "common/format/chunk.hpp"

namespace kymo::capture {

/// Where a whole chunk lies in a store.
struct Extent {
  uint64_t offset = 0;
  uint32_t size = 0;
};

/// The bytes of a capture. One thread appends, while any number read what is already there.
///
/// A file that was opened is never written to. If it needs more index, that goes to a spool, which continues its
/// offsets.
class Store {
 public:
  enum class Access { read_only, append };

  Store(File file, Access access);

  /// A second store, for tracks that are never saved, such as inspectors'. It has a writer of its own, and is read
  /// through this store, at offsets beyond any file's.
  Store& side_store() { return *side_store_; }

  [[nodiscard]] uint64_t size() const { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] bool read(uint64_t offset, MutableBytes bytes) const;

  /// False once something else has overwritten the file that was opened. Appending to that file does no harm.
  [[nodiscard]] bool is_intact() const { return sample_original() == sample_; }

  /// Reads and verifies a chunk of that kind into `buffer`. Returns false when it is not there or damaged.
  [[nodiscard]] bool read_chunk(Extent extent, ChunkKind kind, std::vector<uint8_t>& buffer, Bytes& body) const;

  /// After the first failure nothing more is written, and `status()` says why.
  Extent append(Bytes bytes);
  /// Gives the file that is being written the latest format version, so that older readers refuse it.
  void require_latest_version();
  /// Appends an index chunk whose body is `contents`, packed.
  Extent append_packed(ChunkKind kind, Bytes contents);
  [[nodiscard]] bool read_packed(Extent extent, ChunkKind kind, std::vector<uint8_t>& contents) const;

  /// The file that was opened, or else the file that is being written.
  [[nodiscard]] const File& first_file() const { return original_.is_open() ? original_ : appended_; }
  [[nodiscard]] const Status& status() const { return status_; }

  Codec codec = Codec::lz4;  // for `append_packed`

 private:
  static constexpr uint64_t kSideStoreStart = uint64_t{1} << 56U;

  Store() : original_size_(kSideStoreStart), size_(kSideStoreStart) {}

  [[nodiscard]] std::vector<uint8_t> sample_original() const;

  File original_;
  uint64_t original_size_ = 0;
  std::vector<uint8_t> sample_;
  File appended_;
  std::atomic<uint64_t> size_;
  Status status_;
  std::unique_ptr<Store> side_store_;
};

}  // namespace kymo::capture
