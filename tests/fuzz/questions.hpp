#pragma once

#include "client/capture/storage/capture.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::fuzz {

/// Asks what the command line and the viewer would: totals, statistics, trees, events, causes, and a timeline's
/// pictures.
void ask_everything(Capture& capture);

/// A file in memory.
File file_with(Bytes contents);

}  // namespace kymo::fuzz
