// The one way in for a path that comes from a capture, or from a file that a capture names.
#pragma once

#include <cstdint>
#include <string>

namespace kymo::symbols {

constexpr uint64_t kMaxModuleBytes = uint64_t{16} << 30U;

/// Holds on to what a path names, without opening it: opening a FIFO waits, and opening a device can start it.
class RegularFile {
 public:
  explicit RegularFile(const std::string& path, uint64_t most_bytes = kMaxModuleBytes);
  ~RegularFile();
  RegularFile(const RegularFile&) = delete;
  RegularFile& operator=(const RegularFile&) = delete;

  [[nodiscard]] bool exists() const { return descriptor_ >= 0; }
  /// False too for those that the kernel makes up, as in /proc and /sys, where reading can wait or take things away.
  [[nodiscard]] bool is_regular() const { return is_regular_; }
  /// It is regular, and not too large.
  [[nodiscard]] bool is_fit() const { return !safe_path_.empty(); }
  /// Opens this same file, whatever has happened to its name since. Empty unless it is fit.
  [[nodiscard]] const std::string& safe_path() const { return safe_path_; }

 private:
  int descriptor_;
  bool is_regular_ = false;
  std::string safe_path_;
};

}  // namespace kymo::symbols
