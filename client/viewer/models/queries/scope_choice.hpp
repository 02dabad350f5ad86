// The user's choice of scope for the analysis panels, and how it is resolved to a query's Scope.
#pragma once

#include "client/analysis/calls/function_details.hpp"
#include "client/viewer/models/queries/reshape_choice.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// What the user wants the panels to look at.
struct ScopeChoice {
  enum class Kind { whole, visible, markers, section, frame, call, function };

  Kind kind = Kind::whole;
  Call call;
  NameId function = 0;
  bool function_is_zone = true;
  std::optional<NameId> event;  // as in Scope; none for the capture's default
  bool is_gpu = false;  // the GPU's zones, in place of `event`; the choices of threads, cores and tasks then rest
  bool is_cpu_time = false;
  std::optional<uint32_t> core;
  std::optional<std::set<TrackIndex>> tracks;  // none for all
  std::optional<StateValue> area;
  std::vector<ZoneQuery> where;  // as in Scope
  bool keeps_threads_apart = false;
  bool shows_idle = false;
  ReshapeChoice reshaping;
  std::optional<std::set<MachineIndex>> machines;  // none for all

  /// Whether threads that hardly ran become one row of wall-clock samples.
  [[nodiscard]] bool folds_idle() const { return !shows_idle && !keeps_threads_apart && !tracks; }
};

struct ResolvedScope {
  Scope scope;
  std::string title;               // safe to print
  std::string unavailable_reason;  // why there is nothing to look at; usually empty
  Scope reshaped;  // the same with the user's reshaping, for Statistics, the call tree, Callers and the flame graph
};

/// The scope that `choice` means in the timeline's current state. It is complete only if the reader had no cache
/// misses.
ResolvedScope resolve(const ScopeChoice& choice, const Timeline& timeline, Reader& reader, Dictionary& dictionary);

/// The scope's title, extended by its start, threads, event, task, clock and state. Safe to print.
std::string whole_title(const ResolvedScope& resolved, const ScopeChoice& choice, const Snapshot& snapshot,
                        const Dictionary& dictionary);

/// "All machines", the name of the only one that is chosen, or "2 machines". Safe to print.
std::string machines_title(const ScopeChoice& choice, const Snapshot& snapshot);
/// "tenant=acme and duration>5ms", safe to print.
std::string where_title(std::span<const ZoneQuery> where);
/// "phase = loading", safe to print.
std::string area_title(const StateValue& area, const Dictionary& dictionary);

/// The value that is selected in a state's track.
std::optional<StateValue> selected_state(const Timeline& timeline, Dictionary& dictionary);

/// Each state value that has a row, once, in alphabetical order.
std::vector<StateValue> known_states(const Snapshot& snapshot, Dictionary& dictionary);

/// The range between the markers, or else a bin at the caret, or else the visible range; and a title that says which.
std::pair<Range, const char*> cross_section(const Timeline& timeline);

/// The series of the selected frame and a time within that frame, or else the same for the frame at the caret.
std::optional<std::pair<SeriesIndex, Nanos>> chosen_frame(const Timeline& timeline);

}  // namespace kymo::viewer
