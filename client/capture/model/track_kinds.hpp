// The kinds of track, and the one table that says how each is counted, listed, grouped and named. Code asks the table,
// and never compares kinds by their order.
#pragma once

#include <cstdint>
#include <iterator>

namespace kymo::capture {

/// What a track's zones are. The values are stored in captures, so a new kind goes at the end.
enum class TrackKind : uint8_t {
  zones,     // a thread's own zones
  samples,   // a thread's sampled stacks, with two amounts for each sample; a block's program events are its samples
  schedule,  // a thread's states, and under the running state its core
  core,      // the threads that ran on the core whose number is `system_id`
  process,   // no zones: it declares a process, and has a counter of its running threads
  charts,    // no zones: it has the system's counters

  task,         // one task after another, all of the track's name, each as a zone with the task's own zones in it
  task_states,  // the schedule of its parent, a `task` track
  carrier,      // the runs of tasks on its subject, a thread, with copies of their zones; it has the thread's schedule
  state,        // the values of a variable or an inspector; a process has one track for each name
  state_value,  // one value of its parent, a `state` track
  spans,        // spans of one name that do not overlap; further tracks of that name have the first as their parent
  lock,         // the locks of one name, while a thread waits for any of them; its unit is their kind
  lock_user,    // its subject, a thread, waiting for and holding its parent, a `lock` track
  traces,       // the call stacks of its subject's waits or allocations, with their amounts; its parent is the pool
  zone_traces,  // the same with stacks of zones, for allocations that came without a call stack
  pools,        // no zones: it has a counter of one pool's live bytes, or else causal links and repairs
  first_task,   // no zones: it starts when a task first ran on the core whose number is `system_id`
  points,       // no zones: it has an imported process's counters and frames

  gpu,        // the zones of a GPU's queue or another device, which its unit tells apart; further tracks for zones that
              // overlap have the first as their parent
  gpu_waits,  // its subject, a thread, waiting for a GPU or for the display
};

struct TrackTraits {
  TrackKind kind{};
  const char* key = "other";  // its name in SQL and Parquet

  // In queries.
  bool is_thread = false;           // it describes one of the system's threads, whose id is its `system_id`
  bool has_call_stacks = false;     // its zones are nested calls that run on a core or a GPU
  bool has_own_zones = false;       // they are the program's own, which a query of zones counts
  bool is_gpu = false;              // they run on a GPU, and are never added to those of threads
  bool has_listed_zones = false;    // Find and the list of events have them; other tracks repeat those
  bool is_system_object = false;    // it describes a thread, core or process, which exists from the track's start on
  bool has_stream_process = false;  // it belongs to its stream's process, unless its record names another
  bool follows_subject = false;     // it is in a scope if its subject is
  bool has_values = false;          // its zones are the values of a variable

  // In the timeline.
  bool is_group = false;  // it heads a group of rows that can be folded
  bool has_overlap_rows =
      false;               // the group's further rows hold what overlaps the first; a cut by threads leaves it out
  bool is_member = false;  // it is drawn under its parent; a carrier, under its subject
  uint32_t rank = 1;       // lower ranks are drawn first within a process; kinds may share one
  const char* zone_noun = "zone";     // what the list of events calls one of its zones
  const char* track_noun = "Thread";  // what a zone's details call the track; null to leave the track out
  const char* tag = "";               // shown beside its title

  // In exports to other formats.
  bool is_exported_as_spans = false;  // its zones are intervals of its process, and of no thread
};

// States are few and explain the rest, so they rank first. Sampled stacks are deep, and would push all else out of
// view.
// clang-format off
inline constexpr TrackTraits kTrackTraits[] = {
    {.kind = TrackKind::zones, .key = "thread", .is_thread = true, .has_call_stacks = true, .has_own_zones = true,
     .has_listed_zones = true, .is_system_object = true},
    {.kind = TrackKind::samples, .key = "samples", .is_thread = true, .has_call_stacks = true, .is_system_object = true,
     .has_stream_process = true, .rank = 5},
    {.kind = TrackKind::schedule, .key = "schedule", .is_thread = true, .is_system_object = true, .rank = 6},
    {.kind = TrackKind::core, .key = "core", .is_system_object = true},
    {.kind = TrackKind::process, .key = "process", .is_system_object = true},
    {.kind = TrackKind::charts, .key = "charts"},
    {.kind = TrackKind::task, .key = "task", .has_call_stacks = true, .has_own_zones = true, .has_listed_zones = true,
     .has_stream_process = true, .is_group = true, .has_overlap_rows = true, .rank = 2, .track_noun = "Task",
     .tag = "tasks"},
    {.kind = TrackKind::task_states, .key = "task_states", .has_stream_process = true},
    {.kind = TrackKind::carrier, .key = "carrier", .has_call_stacks = true, .has_stream_process = true,
     .is_member = true},
    {.kind = TrackKind::state, .key = "state", .has_listed_zones = true, .has_stream_process = true, .has_values = true,
     .is_group = true, .rank = 0, .zone_noun = "state", .track_noun = "Variable", .tag = "state"},
    {.kind = TrackKind::state_value, .key = "state_value", .has_stream_process = true, .has_values = true,
     .is_member = true, .track_noun = "Variable"},
    {.kind = TrackKind::spans, .key = "spans", .has_listed_zones = true, .has_stream_process = true, .is_group = true,
     .has_overlap_rows = true, .rank = 3, .zone_noun = "span", .track_noun = nullptr, .tag = "spans",
     .is_exported_as_spans = true},
    {.kind = TrackKind::lock, .key = "lock", .has_stream_process = true, .is_group = true, .rank = 4,
     .track_noun = "Lock", .tag = "lock"},
    {.kind = TrackKind::lock_user, .key = "lock_use", .has_listed_zones = true, .has_stream_process = true,
     .follows_subject = true, .is_member = true, .zone_noun = "lock"},
    {.kind = TrackKind::traces, .key = "stacks", .has_stream_process = true, .follows_subject = true},
    {.kind = TrackKind::zone_traces, .key = "zone_stacks", .has_stream_process = true, .follows_subject = true},
    {.kind = TrackKind::pools, .key = "pool", .has_stream_process = true},
    {.kind = TrackKind::first_task, .key = "first_task", .has_stream_process = true},
    {.kind = TrackKind::points, .key = "points", .has_stream_process = true},

    {.kind = TrackKind::gpu, .key = "gpu", .has_call_stacks = true, .has_own_zones = true, .is_gpu = true,
     .has_listed_zones = true, .has_stream_process = true, .is_group = true, .has_overlap_rows = true, .rank = 2,
     .zone_noun = "GPU zone", .track_noun = "Track", .tag = "GPU"},
    {.kind = TrackKind::gpu_waits, .key = "gpu_waits", .has_stream_process = true, .follows_subject = true},
};
// clang-format on

static_assert(
    [] {
      size_t index = 0;
      for (const TrackTraits& row : kTrackTraits) {
        if (static_cast<size_t>(row.kind) != index++) return false;
      }
      return true;
    }(),
    "the table has one row for each kind, in their order");

/// A capture from a later release may have kinds that this one does not know. Their tracks are neither shown nor
/// counted.
inline constexpr TrackTraits kUnknownTrackTraits{.has_stream_process = true};

constexpr const TrackTraits& traits_of(TrackKind kind) {
  const auto index = static_cast<size_t>(kind);
  return index < std::size(kTrackTraits) ? kTrackTraits[index] : kUnknownTrackTraits;
}

}  // namespace kymo::capture
