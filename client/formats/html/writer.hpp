#pragma once

#include "client/formats/export.hpp"

namespace kymo::formats {

/// Writes the HTML report: one page that loads nothing else. Its size is bounded, and it says what it has left out.
Status export_html(const ExportRequest& request, Output& output);

}  // namespace kymo::formats
