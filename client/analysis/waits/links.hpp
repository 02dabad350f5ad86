// Follows CausalLinks, which are flows and wake-ups between threads, and finds a zone's critical path. With a
// non-blocking Reader, an answer is complete only if the reader has had no cache misses.
#pragma once

#include "client/analysis/reports/report.hpp"

namespace kymo::analysis {

enum class LinkEnd : bool { departure, arrival };

/// The first `most` links that arrive at, or depart from, a thread's or task's track within the range.
std::vector<CausalLink> links_in(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, LinkEnd end,
                                 Range range, size_t most);

/// The links of a zone and its callees. For a wait in a lock's row, this is the link that ended the wait.
std::vector<CausalLink> links_of(Reader& reader, const Snapshot& snapshot, const Call& call, LinkEnd end, size_t most);

/// The zone at one end of the link: the innermost zone of that thread, or else the zone in the lock's row.
std::optional<Call> zone_at(Reader& reader, const Snapshot& snapshot, const CausalLink& link, LinkEnd end);

/// "flow job", "released queue" or "woke has work". Not yet safe to print.
std::string describe(const CausalLink& link);

/// A stretch of a thread or task that had to be over before the next could begin.
struct PathStep {
  TrackIndex track{0};
  Range range;
  std::optional<CausalLink> next;  // set if the path continues on another thread
};

/// What a zone waited for, in order of time. The search goes back from the zone's end, each time along the latest
/// earlier link: for a wait, until the wait began; for a flow, to the start of the outermost zone that it came from.
std::vector<PathStep> critical_path(Reader& reader, const Snapshot& snapshot, const Call& call);

/// The path as a table. The reader must be blocking.
Report report_of(Reader& reader, const Snapshot& snapshot, const std::vector<PathStep>& path);

}  // namespace kymo::analysis
