// Temporary storage for import data that may not fit in memory.
#pragma once

#include <vector>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"

namespace kymo::formats {

/// Bytes that are appended and read back. All but the last few megabytes are in a working file. An I/O error goes to
/// `status`, and bytes that cannot be read back are zeros.
class SpillFile {
 public:
  explicit SpillFile(Status& status) : status_(status) {}

  [[nodiscard]] uint64_t size() const { return stored_ + tail_.size(); }

  void append(std::string_view bytes) {
    if (tail_.size() > kTailBytes) store();
    tail_ += bytes;
  }
  /// The overwritten range must lie within what one `append` wrote.
  void overwrite(uint64_t offset, Bytes bytes);
  void read(uint64_t offset, std::span<char> bytes) const;

 private:
  static constexpr size_t kTailBytes = size_t{2} << 20U;

  void store();

  Status& status_;
  File file_;
  uint64_t stored_ = 0;
  std::string tail_;
};

/// Reads a SpillFile through a buffer, which is fast while the offsets stay near each other.
class SpillReader {
 public:
  SpillReader(const SpillFile& spill_file, size_t window_bytes)
      : spill_file_(&spill_file), window_bytes_(window_bytes) {}

  /// The result is valid until the next call.
  std::string_view read(uint64_t offset, size_t size) {
    if (offset < start_ || offset + size > start_ + window_.size()) move_to(offset, size);
    return {window_.data() + (offset - start_), size};
  }

 private:
  void move_to(uint64_t offset, size_t size);

  const SpillFile* spill_file_;
  size_t window_bytes_;
  uint64_t start_ = 0;
  std::vector<char> window_;
};

}  // namespace kymo::formats
