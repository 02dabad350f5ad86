// Flows and wake-ups. With a Reader that does not wait, an answer is whole only if it has had no misses.
#pragma once

#include "client/analysis/reports/report.hpp"

namespace kymo::analysis {

enum class LinkEnd : bool { departure, arrival };

/// The first `most` links that have that end at a thread or task, within the range.
std::vector<CausalLink> links_in(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, LinkEnd end,
                                 Range range, size_t most);

/// Those of a zone, with its callees'. For a wait in a lock's row, it is the one that ended it.
std::vector<CausalLink> links_of(Reader& reader, const Snapshot& snapshot, const Call& call, LinkEnd end, size_t most);

/// The zone at that end of it: the innermost of its thread, or else the one in the lock's row.
std::optional<Call> zone_at(Reader& reader, const Snapshot& snapshot, const CausalLink& link, LinkEnd end);

/// "flow job", "released queue" or "woke has work". Not yet safe to print.
std::string describe(const CausalLink& link);

/// A stretch of a thread or task that had to be over before the next could begin.
struct PathStep {
  TrackIndex track{0};
  Range range;
  std::optional<CausalLink> next;  // if it is another thread that goes on
};

/// What a zone waited for, in order of time. From its end it goes back along the last link that came before, each
/// time: for a wait until that began, and for a flow to the start of the outermost zone that it came from.
std::vector<PathStep> critical_path(Reader& reader, const Snapshot& snapshot, const Call& call);

/// The reader must wait.
Report report_of(Reader& reader, const Snapshot& snapshot, const std::vector<PathStep>& path);

}  // namespace kymo::analysis
