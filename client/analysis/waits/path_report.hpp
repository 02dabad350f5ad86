// Says what each step of a critical path did, and how its time divides into running, waiting for a core and blocked.
#pragma once

#include "client/analysis/reports/report.hpp"
#include "client/analysis/waits/critical_path.hpp"

namespace kymo::analysis {

/// The positions of the report's columns. The last four add up to the length.
struct PathColumn {
  enum : size_t { start, length, handover, running, runnable, blocked, unknown };
};

/// The path as a table, with one row for each step. The reader must be blocking.
Report report_of(Reader& reader, const Snapshot& snapshot, const std::vector<PathStep>& path);

}  // namespace kymo::analysis
