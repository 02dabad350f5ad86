// The queries that the fuzz targets run on each capture.
#pragma once

#include "client/capture/storage/capture.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::fuzz {

/// Runs what the command line and the viewer would: totals, statistics, trees, events, causes, and timeline pictures.
void run_all_queries(Capture& capture);

/// An in-memory file with these contents.
File file_with(Bytes contents);

}  // namespace kymo::fuzz
