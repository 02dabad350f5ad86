#pragma once

#include "client/formats/export.hpp"

namespace kymo::formats {

/// One page that loads nothing else. Its size has a bound, and it says what it has left out to keep that.
Status export_html(const ExportRequest& request, Output& output);

}  // namespace kymo::formats
