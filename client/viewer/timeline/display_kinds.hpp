// The kinds of thing that the timeline lists, and the one table that says how each is stored, ordered and drawn. Code
// asks the table, and never compares kinds by their order. For a capture's own tracks, TrackTraits says the rest.
#pragma once

#include <cstdint>
#include <iterator>

namespace kymo::viewer {

/// What one of the timeline's tracks shows.
enum class DisplayKind : uint8_t {
  legend,           // X-Ray's colour for each core
  process,          // the header of one of the program's processes
  system,           // the header of the machine's own tracks
  foreign_process,  // the header of another program's process
  frames,
  messages,
  function,  // the calls of one function or source line, on all threads
  zones,     // any track of zones except a core's: a thread, samples, a schedule, a task, a state, spans or a lock
  counter,
  chart,         // one of the system's counters
  chart_family,  // a chart that expands into one chart for each core
  core,
  cpu_share,       // [idle] and [kernel]
  pool,            // the heading of threads or processes of one name, or of all tasks
  counter_group,   // the heading of several counters, which is their shared chart while it is folded
  lock_waits,      // one thread's waits and holds, of all locks
  group,           // only in a TrackKey, in place of `zones`: the head or a member of a group that can be folded
  machine,         // the header of all that is on one machine, in a capture of several
  machine_legend,  // X-Ray's colours for that machine's cores, in place of `legend`
};

struct DisplayTraits {
  DisplayKind kind{};
  const char* stored_name = "";   // in saved views and templates, so it must not change
  uint32_t rank = 0;              // lower ranks are listed first within a process
  bool is_header = false;         // it heads the tracks of a process, of the system or of a machine
  bool has_process = false;       // its TrackId has the index of a process
  bool has_track = false;         // its TrackId has the index of one of the capture's tracks
  bool is_chart = false;          // it plots a series' values, which can be pinned
  bool is_in_place = false;       // it means nothing apart from its neighbours, so it cannot be kept on top
  bool is_auxiliary = false;      // TrackChoices::shows_auxiliary switches it off
  bool is_always_active = false;  // TrackChoices::hides_idle never hides it
  bool can_collapse = false;
  bool starts_collapsed = false;
  bool has_strong_title = false;  // unless it is a member of a group
};

// clang-format off
inline constexpr DisplayTraits kDisplayTraits[] = {
    {.kind = DisplayKind::legend, .stored_name = "legend", .rank = 0, .has_strong_title = true},
    {.kind = DisplayKind::process, .stored_name = "process", .rank = 1, .is_header = true, .has_process = true,
     .can_collapse = true, .has_strong_title = true},
    {.kind = DisplayKind::system, .stored_name = "system", .rank = 2, .is_header = true, .can_collapse = true,
     .has_strong_title = true},
    {.kind = DisplayKind::foreign_process, .stored_name = "other", .rank = 3, .is_header = true, .has_process = true,
     .can_collapse = true, .starts_collapsed = true, .has_strong_title = true},
    {.kind = DisplayKind::frames, .stored_name = "frames", .rank = 4, .is_auxiliary = true, .can_collapse = true},
    {.kind = DisplayKind::messages, .stored_name = "messages", .rank = 5, .is_auxiliary = true},
    {.kind = DisplayKind::function, .stored_name = "function", .rank = 6, .is_always_active = true},
    {.kind = DisplayKind::zones, .stored_name = "thread", .rank = 7, .has_track = true, .can_collapse = true,
     .has_strong_title = true},
    {.kind = DisplayKind::counter, .stored_name = "counter", .rank = 8, .is_chart = true, .can_collapse = true},
    {.kind = DisplayKind::chart, .stored_name = "chart", .rank = 9, .is_chart = true, .can_collapse = true},
    {.kind = DisplayKind::chart_family, .stored_name = "family", .rank = 9, .is_chart = true, .can_collapse = true,
     .starts_collapsed = true},
    {.kind = DisplayKind::core, .stored_name = "core", .rank = 10, .has_track = true},
    {.kind = DisplayKind::cpu_share, .stored_name = "share", .rank = 11, .is_always_active = true},
    {.kind = DisplayKind::pool, .stored_name = "pool", .rank = 7, .is_in_place = true, .can_collapse = true,
     .has_strong_title = true},
    {.kind = DisplayKind::counter_group, .stored_name = "counters", .rank = 8, .can_collapse = true,
     .has_strong_title = true},
    {.kind = DisplayKind::lock_waits, .stored_name = "locks", .rank = 7, .is_in_place = true},
    {.kind = DisplayKind::group, .stored_name = "group"},
    {.kind = DisplayKind::machine, .stored_name = "machine", .is_header = true, .can_collapse = true,
     .has_strong_title = true},
    {.kind = DisplayKind::machine_legend, .stored_name = "machine_legend", .is_in_place = true,
     .is_always_active = true},
};
// clang-format on

static_assert(
    [] {
      size_t index = 0;
      for (const DisplayTraits& row : kDisplayTraits) {
        if (static_cast<size_t>(row.kind) != index++) return false;
      }
      return true;
    }(),
    "the table has one row for each kind, in their order");

constexpr const DisplayTraits& display_traits(DisplayKind kind) {
  return kDisplayTraits[static_cast<size_t>(kind)];
}

}  // namespace kymo::viewer
