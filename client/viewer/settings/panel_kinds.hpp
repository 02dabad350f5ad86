// The panels that can be arranged around the timeline, and the one table that describes them. Their tabs, commands,
// shortcuts and stored names all come from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "client/namespaces.hpp"

namespace kymo::viewer {

enum class PanelKind : uint8_t {
  statistics,
  tree,
  callers,
  flame,
  source,
  frames,
  compare,
  locks,
  memory,
  states,
  path,
  events,
  bookmarks,
  capture,
  processes,
  plot,
  findings,
  groups,
  outliers,
  sql,
  imbalance,
  parameters,
  details,  // the side panel
};

struct PanelTraits {
  /// Which of the scope bar's choices the panel follows: none, the range and threads, or also the data and the clock.
  enum class Follows : uint8_t { nothing, scope, profile };

  PanelKind kind{};
  const char* stored_name = "";  // in the settings, so it must not change
  const char* title = "";        // on its tab
  const char* keys = "";         // a function key, such as "F5", "Shift+F5" or "Ctrl+F6"; or empty
  Follows follows = Follows::nothing;
  const char* meaning = "";       // its tab's tooltip
  const char* command = nullptr;  // its name in the menu, if that is not its title
  bool is_in_context_menu = false;
};

// clang-format off
inline constexpr PanelTraits kPanelTraits[] = {
    {PanelKind::statistics, "statistics", "Statistics", "F5", PanelTraits::Follows::profile,
     "Each name's count and times"},
    {PanelKind::tree, "tree", "Call tree", "F6", PanelTraits::Follows::profile, "Where the time went, by callers"},
    {PanelKind::callers, "callers", "Callers", "F7", PanelTraits::Follows::profile,
     "Who calls a function, and whom it calls", "Callers and callees"},
    {PanelKind::flame, "flame", "Flame graph", "F8", PanelTraits::Follows::profile, "The call tree as a picture"},
    {PanelKind::source, "source", "Source", "F9", PanelTraits::Follows::profile,
     "A function's file and instructions, with times in the margin"},
    {PanelKind::frames, "frames", "Frames", "F10", PanelTraits::Follows::profile,
     "How long frames take, and why one was slow"},
    {PanelKind::compare, "compare", "Compare", "F12", PanelTraits::Follows::profile,
     "What has changed against another capture or range"},
    {PanelKind::locks, "locks", "Locks", "Shift+F5", PanelTraits::Follows::scope,
     "Who waited for which lock, and for how long"},
    {PanelKind::memory, "memory", "Memory", "Shift+F6", PanelTraits::Follows::scope,
     "What was live at a moment, and who had allocated it"},
    {PanelKind::states, "states", "States", "Shift+F7", PanelTraits::Follows::scope,
     "States and inspectors, tasks, spans, flows and signals", "States, tasks, spans, flows and signals"},
    {PanelKind::path, "path", "Critical path", "Shift+F8", PanelTraits::Follows::nothing,
     "What the selected zone waited for", nullptr, true},
    {PanelKind::events, "events", "Events", "Shift+F9", PanelTraits::Follows::nothing,
     "Everything in order of time, and a search of the messages", "Events, at the caret", true},
    {PanelKind::bookmarks, "bookmarks", "Bookmarks", "Shift+F10", PanelTraits::Follows::nothing,
     "The moments that you have named"},
    {PanelKind::capture, "capture", "Capture", "Shift+F12", PanelTraits::Follows::nothing,
     "Totals, rates, losses and warnings", "The capture's totals"},
    {PanelKind::processes, "processes", "Processes", "Shift+F11", PanelTraits::Follows::scope,
     "Processes by CPU time; click one to narrow the other panels to it"},
    {PanelKind::plot, "plot", "Over time", "Ctrl+F6", PanelTraits::Follows::profile,
     "A function's calls over time, and where each frame's time went", nullptr, true},
    {PanelKind::findings, "findings", "Findings", "Ctrl+F7", PanelTraits::Follows::nothing,
     "What stands out: hitches, contended locks, leaks, zones that grow, and more"},
    {PanelKind::groups, "groups", "Groups", "Ctrl+F8", PanelTraits::Follows::profile,
     "Counts, times and percentiles by attribute, thread or process"},
    {PanelKind::outliers, "outliers", "Outliers", "Ctrl+F9", PanelTraits::Follows::scope,
     "What sets a zone's slowest calls apart from its others", "What is different about the slowest?", true},
    {PanelKind::sql, "sql", "SQL", "Ctrl+F10", PanelTraits::Follows::scope, "Ask the capture in SQL"},
    {PanelKind::imbalance, "imbalance", "Imbalance", "Ctrl+F11", PanelTraits::Follows::profile,
     "Which rank or thread of a pool was slowest, and what the others lost"},
    {PanelKind::parameters, "parameters", "Parameters", "Ctrl+F12", PanelTraits::Follows::nothing,
     "Values that the program lets you change while it runs"},
    {PanelKind::details, "details", "Details", "", PanelTraits::Follows::nothing,
     "The selection, and each track's stack or value at the caret", "Details of the selection and the caret"},
};
// clang-format on

constexpr size_t kPanelCount = std::size(kPanelTraits);

static_assert(
    [] {
      size_t index = 0;
      for (const PanelTraits& row : kPanelTraits) {
        if (static_cast<size_t>(row.kind) != index++) return false;
      }
      return true;
    }(),
    "the table has one row for each kind, in their order");

constexpr const PanelTraits& panel_traits(PanelKind kind) {
  return kPanelTraits[static_cast<size_t>(kind)];
}

}  // namespace kymo::viewer
