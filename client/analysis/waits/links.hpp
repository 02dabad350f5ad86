// Looks up CausalLinks, which are flows and wake-ups between threads. With a non-blocking Reader, an answer is complete
// only if the reader has had no cache misses.
//
// A link is either the program's own or one of the kernel's wake-ups. One hand-over, such as a lock's release, may be
// recorded as both. The program's link then counts, since it has the name and covers the whole wait.
#pragma once

#include "client/analysis/calls/function_details.hpp"
#include "client/analysis/waits/thread_tracks.hpp"

namespace kymo::analysis {

enum class LinkEnd : bool { departure, arrival };

/// Whether the link is one of the kernel's wake-ups, which join two schedules.
inline bool is_kernel_wake_up(const Snapshot& snapshot, const CausalLink& link) {
  return snapshot.tracks[link.to]->kind == TrackKind::schedule;
}

/// The first `most` links that arrive at, or depart from, one track within the range.
std::vector<CausalLink> links_in(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, LinkEnd end,
                                 Range range, size_t most);

/// The latest link that arrives at any of the thread's tracks at or before `time`.
std::optional<CausalLink> last_arrival(Reader& reader, const Snapshot& snapshot, const ThreadTracks& thread,
                                       Nanos time);

/// Removes the kernel's wake-ups whose hand-over the program has recorded too.
void remove_repeated_wake_ups(Reader& reader, const Snapshot& snapshot, std::vector<CausalLink>& links);

// In the functions below, a call is a zone, a sampled function, or a state of a schedule. A copy on a
// carrier stands for its zone in the task.

/// The first links of a call and its callees, in order of time. For a wait in a lock's row, this is the link that ended
/// the wait. The wake-up that led to a running state counts as that state's.
std::vector<CausalLink> links_of(Reader& reader, const Snapshot& snapshot, const Call& call, LinkEnd end, size_t most);

/// The call's last arrival at or before `time`, or its first departure at or after it. If there is none or `time` is
/// unset, the last arrival or the first departure of the whole call.
std::optional<CausalLink> link_near(Reader& reader, const Snapshot& snapshot, const Call& call, LinkEnd end,
                                    std::optional<Nanos> time);

/// What a thread was in at one end of the link: its innermost zone, or else its zone in the lock's row, its innermost
/// sampled frame, or its state.
std::optional<Call> zone_at(Reader& reader, const Snapshot& snapshot, const CausalLink& link, LinkEnd end);

/// "flow job", "released queue" or "woke has work". Not yet safe to print.
std::string describe(const CausalLink& link);

/// For a GPU zone, the outermost zone around it, where its submit arrives. Any other call stays as it is.
Call submitted_work_of(Reader& reader, const Snapshot& snapshot, const Call& call);

}  // namespace kymo::analysis
