// Prints a view to PNG, SVG or PDF. It needs no display and no OpenGL, and any thread may do it.
#pragma once

#include "client/analysis/reports/print_options.hpp"
#include "client/capture/storage/open.hpp"
#include "client/formats/export.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// What is printed.
struct PrintContent {
  ViewState view;
  Annotations marks;
  Nanos budget = 0;
  std::optional<Nanos> caret;
  std::optional<NameId> highlight;
  std::shared_ptr<const ZoneSearch> search;
  bool has_command_lines = true;  // parts of them tell processes of one name apart
};

struct Printed {
  std::vector<std::string> files;
  size_t pages = 0;
  int whole_height = 0;  // that a page would need, if tracks were cut off
  bool is_all_left_out = false;
};

/// The path's ending chooses the format. Several pages of PNG or SVG go to NAME-1.png and so on.
Result<Printed> print(Capture& capture, const PrintContent& subject, const PrintOptions& print_options,
                      const std::string& path, const OnProgress& on_progress = {});

/// The job's range and threads, with its marks, as tall as they need up to a limit.
Result<TimelinePicture> draw_for_report(const ExportJob& job);

}  // namespace kymo::viewer
