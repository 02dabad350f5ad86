// The buffered input from which every importer reads.
#pragma once

#include <memory>
#include <optional>

#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"

namespace kymo::formats {

/// The contents of a file or a pipe, decompressed from gzip or zstd, and converted to UTF-8 if a byte-order mark says
/// that they are UTF-16. The mark is left out. After an error or a cancellation the input seems to end, so importers
/// need not check each call; `status` has the cause.
class Input {
 public:
  /// A compressed input may expand to this many times its size, plus kFreeBytes.
  static constexpr uint64_t kMostGrowth = 400;
  static constexpr uint64_t kFreeBytes = uint64_t{64} << 20U;
  /// Nothing that must be seen whole, such as a line or an event, may be longer.
  static constexpr size_t kMostAtOnce = size_t{64} << 20U;

  /// `on_progress` is told the share of the file that has been read, or 0 for a pipe.
  explicit Input(const File& file, OnProgress on_progress = {});
  ~Input();
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// The bytes that have been read and not yet skipped: at least `size`, unless the input ends first. The view is valid
  /// until the next `peek` or `next_line`, and 16 zero bytes follow it. Asking for more than kMostAtOnce is an error.
  std::string_view peek(size_t size = 1);
  void skip(size_t size) { start_ += size; }

  /// The next line without its LF, CRLF or CR. The view is valid as long as one from `peek`.
  std::optional<std::string_view> next_line();
  /// The number of the line that `next_line` returned last, from 1.
  [[nodiscard]] uint64_t line() const { return line_; }
  /// Whether that line had its line break. Only the last line can lack one.
  [[nodiscard]] bool has_line_break() const { return has_line_break_; }
  /// How much has been skipped.
  [[nodiscard]] uint64_t offset() const { return dropped_ + start_; }

  [[nodiscard]] const Status& status() const { return status_; }
  /// Whether the compressed data was truncated. Everything before the cut has been delivered.
  [[nodiscard]] bool is_cut() const;
  [[nodiscard]] bool is_converted() const { return is_converted_; }
  /// The file's name, without its folder.
  [[nodiscard]] const std::string& name() const { return name_; }

  class Source;

 private:
  void detect_layers();

  std::string name_;
  Status status_;
  std::unique_ptr<Source> source_;
  std::string buffer_;
  size_t start_ = 0;
  size_t end_ = 0;
  uint64_t dropped_ = 0;
  uint64_t line_ = 0;
  bool has_line_break_ = true;
  bool has_ended_ = false;
  bool is_converted_ = false;
};

}  // namespace kymo::formats
