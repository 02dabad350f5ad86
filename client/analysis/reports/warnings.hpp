// What is wrong with a capture, or missing from it, in plain words.
#pragma once

#include "client/capture/storage/reader.hpp"
#include "client/namespaces.hpp"

namespace kymo::analysis {

/// What one occurrence of the problem is.
const char* describe(Problem problem);

std::vector<std::string> warnings_of(const Capture& capture, const Snapshot& snapshot);

/// What is worth knowing, but no fault. Charts that are missing for one reason share a note.
std::vector<std::string> notes_of(const Snapshot& snapshot);
/// A note on the profiler's overhead. Empty unless recording has taken much of the threads' time.
std::string overhead_note(Reader& reader, const Snapshot& snapshot);

/// The names of the charts that were requested but could not be recorded. The capture's remarks say why.
std::vector<std::string> missing_charts(const Snapshot& snapshot);

}  // namespace kymo::analysis
