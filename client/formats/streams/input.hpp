#pragma once

#include <memory>
#include <optional>

#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"

namespace kymo::formats {

/// The contents of a file or a pipe, unpacked from gzip or zstd, and as UTF-8 if a byte-order mark says that they
/// are UTF-16. The mark is left out. After a fault or a cancel it reads as if it had ended, so importers need not
/// check: `status` says.
class Input {
 public:
  /// A packed input may grow to so many times its size, after a start of kFreeBytes.
  static constexpr uint64_t kMostGrowth = 400;
  static constexpr uint64_t kFreeBytes = uint64_t{64} << 20U;
  /// Nothing that must be seen whole, such as a line or an event, may be longer.
  static constexpr size_t kMostAtOnce = size_t{64} << 20U;

  /// `on_progress` is told the share of the file that has been read, or 0 for a pipe.
  explicit Input(const File& file, OnProgress on_progress = {});
  ~Input();
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// What has been read and not yet skipped: at least `size` bytes, unless it ends first. It is good until the next
  /// `look` or `next_line`, and 16 zeros follow it. Asking for more than kMostAtOnce is a fault.
  std::string_view look(size_t size = 1);
  void skip(size_t size) { start_ += size; }

  /// Without its end, which is LF, CRLF or CR. It is good as long as a `look`.
  std::optional<std::string_view> next_line();
  /// Of the line that `next_line` gave last, from 1.
  [[nodiscard]] uint64_t line() const { return line_; }
  /// How much has been skipped.
  [[nodiscard]] uint64_t offset() const { return dropped_ + start_; }

  [[nodiscard]] const Status& status() const { return status_; }
  /// The packed data broke off, and all before that has been given.
  [[nodiscard]] bool is_cut() const;
  [[nodiscard]] bool is_converted() const { return is_converted_; }
  /// Of the file, without its folder.
  [[nodiscard]] const std::string& name() const { return name_; }

  class Source;

 private:
  void peel();

  std::string name_;
  Status status_;
  std::unique_ptr<Source> source_;
  std::string buffer_;
  size_t start_ = 0;
  size_t end_ = 0;
  uint64_t dropped_ = 0;
  uint64_t line_ = 0;
  bool has_ended_ = false;
  bool is_converted_ = false;
};

}  // namespace kymo::formats
