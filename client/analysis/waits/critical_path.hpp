// Finds the chain of work that a call waited for, along flows, lock releases and wake-ups, and across processes.
#pragma once

#include "client/analysis/waits/links.hpp"

namespace kymo::analysis {

/// A stretch of a thread or task that had to be over before the next could begin.
struct PathStep {
  TrackIndex track{0};  // see ThreadTracks::shown
  Range range;
  std::optional<CausalLink> next;  // set if the path continues along a link
  bool is_cut_short = false;       // links arrive in the step, but the path had reached its limit
};

/// What a zone, a sampled function or a state of a schedule waited for, in order of time. The search goes back from the
/// call's end, each time along the latest earlier link: for a wait, until the wait began; for a flow, to the start of
/// the outermost zone that it came from. Going back on a thread, it goes into the tasks that the thread ran. A copy on
/// a carrier stands for its zone in the task.
///
/// The steps and their links follow each other without a gap, up to the call's end. They start where the call does,
/// unless a flow has led elsewhere. The cost depends on the number of steps, which is limited, and not on that of
/// links.
std::vector<PathStep> critical_path(Reader& reader, const Snapshot& snapshot, const Call& call);

}  // namespace kymo::analysis
