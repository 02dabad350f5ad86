// Checks an untrusted path before it is opened. Every path that comes from a capture, or from a file that a capture
// names, goes through this.
#pragma once

#include <cstdint>
#include <string>

namespace kymo::symbols {

constexpr uint64_t kMaxModuleBytes = uint64_t{16} << 30U;

/// Refers to a file with O_PATH, without really opening it: opening a FIFO blocks, and opening a device can start it.
class RegularFile {
 public:
  explicit RegularFile(const std::string& path, uint64_t most_bytes = kMaxModuleBytes);
  ~RegularFile();
  RegularFile(const RegularFile&) = delete;
  RegularFile& operator=(const RegularFile&) = delete;

  [[nodiscard]] bool exists() const { return descriptor_ >= 0; }
  /// Also false for the kernel's virtual files, as in /proc and /sys, where a read can block or consume data.
  [[nodiscard]] bool is_regular() const { return is_regular_; }
  /// Whether the file is regular, and not too large.
  [[nodiscard]] bool is_fit() const { return !safe_path_.empty(); }
  /// A path that opens this same file, whatever has happened to its name since. Empty unless `is_fit`.
  [[nodiscard]] const std::string& safe_path() const { return safe_path_; }

 private:
  int descriptor_;
  bool is_regular_ = false;
  std::string safe_path_;
};

}  // namespace kymo::symbols
