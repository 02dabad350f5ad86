#pragma once

#include "client/analysis/calls/function_details.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// What the user wants the panels to look at.
struct ScopeChoice {
  enum class Kind { whole, visible, markers, section, frame, call, function };

  Kind kind = Kind::whole;
  Call call;
  NameId function = 0;
  bool function_is_zone = true;
  std::optional<NameId> event;  // as a scope has it; none for the usual one
  bool is_cpu_time = false;
  std::optional<uint32_t> core;
  std::optional<std::set<TrackIndex>> tracks;  // none for all
  std::optional<StateValue> area;
  bool keeps_threads_apart = false;
};

struct ResolvedScope {
  Scope scope;
  std::string title;     // safe to print
  std::string obstacle;  // why there is nothing to look at; usually empty
};

/// It is whole only if the reader has had no misses.
ResolvedScope resolve(const ScopeChoice& choice, const Timeline& timeline, Reader& reader, Dictionary& dictionary);

/// With all that the scope bar has in other menus. Safe to print.
std::string whole_title(const ResolvedScope& resolved, const ScopeChoice& choice, const Snapshot& snapshot,
                        const Dictionary& dictionary);

/// "phase = loading", safe to print.
std::string area_title(const StateValue& area, const Dictionary& dictionary);

/// The value that is selected in a state's track.
std::optional<StateValue> selected_state(const Timeline& timeline, Dictionary& dictionary);

/// Each that has a row, once, in the order of the alphabet.
std::vector<StateValue> known_states(const Snapshot& snapshot, Dictionary& dictionary);

/// What is between the markers, or else a bin at the caret, or else all that is in view. And which of those it is.
std::pair<Range, const char*> cross_section(const Timeline& timeline);

/// The series and a time of the selected frame, or else of the one at the caret.
std::optional<std::pair<SeriesIndex, Nanos>> frame_in_question(const Timeline& timeline);

}  // namespace kymo::viewer
