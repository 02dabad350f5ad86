// A task's own states say only that some thread runs it. Whether the task is on a core then, and on which, is in the
// schedule of that thread.
#pragma once

#include "client/viewer/timeline/columns/columns.hpp"

namespace kymo::viewer {

/// `states` and `cores` are the two rows of columns of the states of `task`. Within each run, this replaces them with
/// those of the thread, which are empty where the thread's state is unknown. Columns that mix several runs keep the
/// task's own, and so do all if the threads' states were not recorded.
void show_thread_states(Reader& reader, const Snapshot& snapshot, const Track& task, const TimeView& view,
                        std::span<ZoneColumn> states, std::span<ZoneColumn> cores);

}  // namespace kymo::viewer
