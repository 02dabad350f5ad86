#include "client/viewer/models/dialogs/prompt.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstring>

#include "client/analysis/units.hpp"
#include "client/record/network/discovery.hpp"
#include "client/viewer/timeline/navigation.hpp"

namespace kymo::viewer {
namespace {

Prompt bookmark_prompt(Timeline& timeline, const Bookmark& bookmark, std::optional<size_t> replaced) {
  const auto apply = [&timeline, time = bookmark.time, replaced](const Prompt& prompt) -> std::string {
    constexpr size_t kLongestTitle = 1000;
    if (prompt.text.empty()) return "A bookmark needs a title.";
    if (prompt.text.size() > kLongestTitle) return "A title has at most 1,000 bytes.";
    timeline.marks().put_bookmark({time, prompt.text, *prompt.color}, replaced);
    return {};
  };
  return {replaced ? "Edit the bookmark" : "Add a bookmark", "a title", bookmark.title, bookmark.color, apply};
}

}  // namespace

void Prompt::list_choices() {
  constexpr size_t kMostListed = 8;
  if (std::exchange(listed_for, text) == text) return;
  listed.clear();
  chosen = 0;
  const auto exact = static_cast<size_t>(std::find(choices.begin(), choices.end(), text) - choices.begin());
  if (exact != choices.size()) listed.push_back(exact);
  for (size_t index = 0; index < choices.size() && listed.size() < kMostListed; ++index) {
    if (index != exact && strcasestr(choices[index].c_str(), text.c_str()) != nullptr) listed.push_back(index);
  }
}

Prompt new_bookmark_prompt(Timeline& timeline, Nanos time) {
  const size_t count = timeline.marks().now().bookmarks.size();
  const std::optional<Focus>& selected = timeline.scene().selected;
  const std::string title = selected && selected->description.span.from == time
                                ? selected->description.title
                                : "Bookmark " + std::to_string(count + 1);
  return bookmark_prompt(timeline, {time, title, kBookmarkColors[count % kBookmarkColors.size()]}, std::nullopt);
}

Prompt edit_bookmark_prompt(Timeline& timeline, size_t index) {
  return bookmark_prompt(timeline, timeline.marks().now().bookmarks[index], index);
}

Prompt time_prompt(Timeline& timeline) {
  const auto apply = [&timeline](const Prompt& prompt) -> std::string {
    const Snapshot& snapshot = *timeline.scene().snapshot;
    const std::optional<Nanos> time = parse_time(prompt.text);
    if (!time) return "That is not a time with a unit, such as 1.5s or 200ms.";
    if (*time > snapshot.end - snapshot.begin)
      return "The capture ends at " + format_time(snapshot.end - snapshot.begin) + ".";
    go_to_time(timeline, snapshot.begin + *time);
    return {};
  };
  return {"Go to a time", "from the capture's start: 1.5s, 200ms", "", std::nullopt, apply};
}

Prompt budget_prompt(Nanos& budget) {
  const auto apply = [&budget](const Prompt& prompt) -> std::string {
    const std::optional<Nanos> time = prompt.text.empty() ? 0 : parse_time(prompt.text);
    if (!time) return "That is not a time with a unit, such as 16.67ms.";
    budget = *time;
    return {};
  };
  return {"Frame budget", "16.67ms, or nothing for 1.5 times the mean", budget != 0 ? format_time(budget) : "",
          std::nullopt, apply};
}

Prompt clock_rate_prompt(double& gigahertz) {
  const auto apply = [&gigahertz](const Prompt& prompt) -> std::string {
    std::string text = prompt.text;
    std::erase(text, ' ');
    std::replace(text.begin(), text.end(), ',', '.');
    double rate = 0;
    const char* unit = std::from_chars(text.data(), text.data() + text.size(), rate).ptr;
    if (!text.empty() && (!(rate >= 0.001 && rate <= 100) || (*unit != '\0' && strcasecmp(unit, "GHz") != 0)))
      return "That is not a rate from 0.001 to 100 GHz, such as 3.2.";
    gigahertz = rate;
    return {};
  };
  return {"Show cycles as time", "the processor's clock in GHz; empty for counts",
          gigahertz != 0 ? fmt::format("{:g}", gigahertz) : "", std::nullopt, apply};
}

Prompt process_prompt(std::optional<int>& pid) {
  const auto apply = [&pid](const Prompt& prompt) -> std::string {
    int number = 0;
    std::from_chars(prompt.text.data(), prompt.text.data() + prompt.text.size(), number);
    if (number <= 0) return "None of your processes has that in its command line.";
    pid = number;
    return {};
  };
  return {"Attach to a process", "part of its command line, or its id", "", std::nullopt, apply, list_own_processes()};
}

}  // namespace kymo::viewer
