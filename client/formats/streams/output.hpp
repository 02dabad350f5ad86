#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::formats {

/// What an exporter writes to. After a fault it drops all that it is given, so exporters need not check each call.
class Output {
 public:
  /// The file is written at its position, so it may be a pipe.
  explicit Output(const File& file) : file_(file) {}

  void write(std::string_view text) {
    buffer_ += text;
    if (buffer_.size() >= kBufferBytes) flush();
  }
  /// Returns the first fault, if there was one.
  const Status& flush();

  [[nodiscard]] bool ok() const { return status_.ok(); }
  [[nodiscard]] uint64_t size() const { return flushed_ + buffer_.size(); }

 private:
  static constexpr size_t kBufferBytes = size_t{1} << 20U;

  const File& file_;
  std::string buffer_;
  uint64_t flushed_ = 0;
  Status status_;
};

/// What to export. An exporter is a function `Status export_x(const ExportJob&, Output&)`.
struct ExportJob {
  Run run;
  /// No threads were chosen, so what belongs to none, such as counters and spans, goes with it too.
  bool has_all_threads = true;
  Annotations annotations;
  std::string title;  // the capture's file name
  /// Never empty. Once it returns false, the exporter returns cancelled().
  OnProgress on_progress = [](double) { return true; };
  /// Told in a sentence what the format cannot hold, and so was left out or changed. Never empty.
  std::function<void(const std::string&)> on_loss = [](const std::string&) {};
  bool is_close_up = false;  // its picture is one of several, and so lower
};

}  // namespace kymo::formats
