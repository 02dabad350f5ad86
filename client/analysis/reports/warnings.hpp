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
/// A further note. Empty unless the profiler has taken much of its threads' time.
std::string overhead_note(Reader& reader, const Snapshot& snapshot);

/// The names of the charts that were wished for and could not be had. The remarks say why.
std::vector<std::string> missing_charts(const Snapshot& snapshot);

}  // namespace kymo::analysis
