// What every exporter is given: the job that says what to export, and a buffered output.
#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::formats {

/// What an exporter writes to. After an error it discards all writes, so exporters need not check each call.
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
  /// The user chose no threads, so data that belongs to no thread, such as counters and spans, is exported too.
  bool has_all_threads = true;
  Annotations annotations;
  std::string title;  // the capture's file name
  /// Never empty. Once it returns false, the exporter returns cancelled().
  OnProgress on_progress = [](double) { return true; };
  /// Told in a sentence what the format cannot hold, and so was left out or changed. Never empty.
  std::function<void(const std::string&)> on_loss = [](const std::string&) {};
  bool is_close_up = false;  // the timeline picture is one of several, and so is less tall
  /// Command lines and titles can hold secrets, so only a capture has them unless this is set.
  bool has_command_lines = false;
  bool strips = false;                      // a capture is written without paths and texts; see kymo/stripping.hpp
  std::optional<bool> has_source;           // by default, only a capture has it
  bool folds_idle = true;                   // a report folds idle threads into one row
  bool has_spans = false;                   // Parquet gets the spans in place of the zones
  std::map<std::string, std::string> tags;  // what Parquet says of the capture in each row
};

}  // namespace kymo::formats
