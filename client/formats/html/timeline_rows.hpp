// Chooses the rows of the report's timeline: frames, then one row with all the tracks of each thread, then spans and
// states, and charts.
#pragma once

#include "client/analysis/findings/findings.hpp"
#include "client/formats/streams/output.hpp"

namespace kymo::formats {

struct TimelineRow {
  struct Part {
    TrackIndex track = kNoTrack;
    const char* style = "zones";  // "schedule" is a thin band
    uint32_t most_depth = 1;
    std::string_view prefix;  // as in LaneRequest
  };

  std::string key;
  std::string title;  // not yet safe to print
  std::vector<Part> parts;
  SeriesIndex series = kNoSeries;  // frames or a counter, in place of parts
};

struct TimelineRows {
  std::vector<TimelineRow> rows;
  std::vector<std::string> left_out;  // sentences
};

/// The rows of the `places` are chosen first, and then the busiest.
TimelineRows timeline_rows(Reader& reader, const ExportJob& job, Range range, const std::vector<FindingPlace>& places);

/// Names the row that shows the place. Empty if none does.
std::string row_key_of(const Snapshot& snapshot, const FindingPlace& place);

}  // namespace kymo::formats
