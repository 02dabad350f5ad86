// The report's section with the source of the hottest functions, which it has only on request.
#pragma once

#include "client/formats/html/report_page.hpp"
#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// Uses only the files that the capture carries. Returns false if it was cancelled.
bool add_source(ReportPage& page, Reader& reader, const ExportJob& job, const OnProgress& on_progress);

}  // namespace kymo::formats
