// Writes a new capture by cutting one capture, or by merging several.
#pragma once

#include "client/formats/kymo/merge_plan.hpp"
#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// Writes the scope's range and threads, with all that was recorded of them, and whatever else queries of that range
/// depend on.
Status export_capture(const ExportJob& job, Output& out);

/// Merges the whole captures as planned, keeping their processes apart.
Status merge_captures(const MergePlan& plan, Output& out, const OnProgress& on_progress);

}  // namespace kymo::formats
