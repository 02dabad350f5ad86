// Exports a scope's zones as Parquet, one row for each, for tools that analyse many captures. docs/fleets.md has the
// schema.
#pragma once

#include "client/formats/streams/output.hpp"

namespace kymo::formats {

Status export_parquet(const ExportJob& job, Output& output);

}  // namespace kymo::formats
