#pragma once

#include "client/capture/storage/capture.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::fuzz {

/// Asks what the command line and the viewer would: totals, statistics, trees, events, causes, and a timeline's
/// pictures.
void run_all_queries(Capture& capture);

/// A file in memory.
File file_with(Bytes contents);

}  // namespace kymo::fuzz
