#pragma once

#include "client/formats/export.hpp"

namespace kymo::formats {

/// No report is larger.
constexpr size_t kMostReportBytes = 10'000'000;

/// Writes the HTML report: one page that loads nothing else. It says what it has left out.
Status export_html(const ExportRequest& request, Output& output);

}  // namespace kymo::formats
