// The table of export formats, and the functions through which every export is written to a file.
#pragma once

#include <span>

#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// The timeline as SVG, for the HTML report.
struct TimelinePicture {
  std::string light;
  std::string dark;
  bool is_cut = false;                       // not all tracks fit
  std::function<uint32_t(NameId)> color_of;  // a name's 0xRRGGBB, as the picture has it
};

using DrawTimeline = std::function<Result<TimelinePicture>(const ExportJob&)>;

struct ExportRequest : ExportJob {
  /// Only the viewer can draw. Without this, a report says that it has no picture.
  DrawTimeline draw_timeline;
  /// The paths that were read, which must not be written over.
  std::vector<std::string> inputs;
};

/// What a format requires of its destination.
struct OutputNeeds {
  bool is_binary = false;   // so it is kept off a terminal
  bool is_private = false;  // a capture, which only its owner may read
};
constexpr OutputNeeds kCaptureNeeds{true, true};

struct ExportFormat {
  const char* name;  // the ending, without its dot
  const char* title;
  const char* purpose;
  std::function<Status(const ExportRequest&, Output&)> write;
  OutputNeeds needs;
};

std::span<const ExportFormat> export_formats();
/// Looks up a format by name, ignoring case. Null if there is none.
const ExportFormat* format_named(std::string_view name);
/// The format that the path's extension names, or null.
const ExportFormat* format_of_path(std::string_view path);

/// The path that means standard input or standard output.
constexpr std::string_view kStandardStream = "-";

/// Fails if `path` is one of the inputs, under any name.
Status check_not_input(const std::string& path, const std::vector<std::string>& inputs);

/// Writes the file atomically: it replaces `path` only once `write` has succeeded and all data is on the disk.
Status write_output(const std::string& path, OutputNeeds needs, const std::function<Status(Output&)>& write);

/// Exports to `path`. The export can be cancelled until the file is complete.
Status export_to(const std::string& path, const ExportFormat& format, const ExportRequest& request);

}  // namespace kymo::formats
