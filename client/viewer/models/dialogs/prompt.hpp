// The small dialogs that ask for one line of text.
#pragma once

#include <functional>

#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

constexpr std::array<uint32_t, 8> kBookmarkColors{0xe8b454, 0xf0706a, 0xe58fd0, 0xa98ff0,
                                                  0x6cabf5, 0x4fc7c7, 0x5fc98a, 0xb9c0cc};

struct Prompt {
  const char* title = "";
  const char* hint = "";
  std::string text;
  std::optional<uint32_t> color;  // none if it does not ask for one
  /// Applies the input. Returns an empty string, or else an error message, in which case nothing has changed.
  std::function<std::string(Prompt&)> apply;
  /// Answers to pick from. Those that have the typed text in them are listed.
  std::vector<std::string> choices;

  std::string validation_error;
  bool can_browse = false;  // for a source file
  bool wants_focus = true;
  bool shows_picker = false;   // the picker for a custom colour
  std::vector<size_t> listed;  // indices into `choices`
  std::optional<std::string> listed_for;
  size_t chosen = 0;  // an index into `listed`

  /// Brings `listed` up to date with the text.
  void list_choices();
};

// Each prompt keeps references to its arguments, which must outlive it.

Prompt new_bookmark_prompt(Timeline& timeline, Nanos time);
Prompt edit_bookmark_prompt(Timeline& timeline, size_t index);
Prompt time_prompt(Timeline& timeline);
Prompt budget_prompt(Nanos& budget);
Prompt clock_rate_prompt(double& gigahertz);
/// Lists the user's processes.
Prompt process_prompt(std::optional<int>& pid);

}  // namespace kymo::viewer
