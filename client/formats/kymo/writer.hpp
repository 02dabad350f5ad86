// Captures that are made of others.
#pragma once

#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// The scope's range and threads, with all that was recorded of them, and what else queries of that range depend on.
Status export_capture(const ExportJob& job, Output& out);

/// All of each, as processes of their own. Captures of different machines or boots are lined up by the wall clock.
/// Flows are connected across them.
Status merge_captures(const std::vector<Run>& runs, Output& out, const OnProgress& on_progress);

}  // namespace kymo::formats
