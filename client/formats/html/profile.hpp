// The three sections of a report that make a profile: statistics, a call tree and a flame graph.
#pragma once

#include "client/formats/html/report_page.hpp"
#include "client/formats/html/writer.hpp"

namespace kymo::formats {

/// The profile of the report's own scope, or one of those that go beside it.
enum class ProfileKind { main, samples, gpu };

/// Returns false if it was cancelled.
bool add_profile(ReportPage& page, Reader& reader, const ExportRequest& request, Scope scope, ProfileKind kind,
                 const OnProgress& on_progress);

}  // namespace kymo::formats
