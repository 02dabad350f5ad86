// The data of the report's timeline, which timeline.js draws. It keeps as much detail as fits a number of bytes, and
// more around the findings.
#pragma once

#include "client/analysis/findings/findings.hpp"
#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// Any capture's timeline fits this, if need be without detail.
constexpr size_t kLeastTimelineBytes = 1'500'000;

struct TimelineRequest {
  size_t most_bytes = kLeastTimelineBytes;
  std::function<uint32_t(NameId)> color_of;  // may be empty
  std::vector<FindingPlace> places;          // their rows are included, and their ranges get finer detail
};

struct TimelineHtml {
  std::string html;
  std::vector<std::string> left_out;  // sentences
};

/// The timeline of the job's range, processes and threads. Returns nullopt if cancelled.
std::optional<TimelineHtml> timeline_html(Reader& reader, const ExportJob& job, const TimelineRequest& request,
                                          const OnProgress& on_progress = {});

}  // namespace kymo::formats
