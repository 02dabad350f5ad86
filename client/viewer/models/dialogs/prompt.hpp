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
  /// Returns what is wrong with the answer, which has then changed nothing; or nothing.
  std::function<std::string(Prompt&)> apply;
  /// Answers to pick from. Those that have the typed text in them are listed.
  std::vector<std::string> choices;

  std::string complaint;
  bool can_browse = false;  // for a source file
  bool wants_focus = true;
  bool shows_picker = false;   // for any colour
  std::vector<size_t> listed;  // places among the choices
  std::optional<std::string> listed_for;
  size_t chosen = 0;  // among those listed

  /// Brings `listed` up to date with the text.
  void list_choices();
};

// Each refers to its arguments until it has been answered.

Prompt new_bookmark_prompt(Timeline& timeline, Nanos time);
Prompt edit_bookmark_prompt(Timeline& timeline, size_t place);
Prompt time_prompt(Timeline& timeline);
Prompt budget_prompt(Nanos& budget);
Prompt clock_rate_prompt(double& gigahertz);
/// Lists the user's processes.
Prompt process_prompt(std::optional<int>& pid);

}  // namespace kymo::viewer
