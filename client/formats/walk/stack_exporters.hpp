// The formats that hold call paths with their weights, and no timeline. Both take the scope's samples, or the self time
// of its zones.
#pragma once

#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// A line for each call path, with threads merged.
Status export_folded(const ExportJob& job, Output& out);

/// profile.proto, compressed with gzip.
Status export_pprof(const ExportJob& job, Output& out);

}  // namespace kymo::formats
