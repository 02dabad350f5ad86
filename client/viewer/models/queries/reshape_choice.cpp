#include "client/viewer/models/queries/reshape_choice.hpp"

#include "client/analysis/calls/group_titles.hpp"

namespace kymo::viewer {

void ReshapeChoice::add(NameId event, const ReshapeStep& step, const Dictionary& dictionary) {
  std::vector<ReshapeStep>& list = edit(event);
  const auto grouping = std::ranges::find_if(list, &ReshapeStep::is_grouping);
  if (step.is_grouping() && grouping != list.end()) {
    const bool is_same = *grouping == step;
    remove(event, static_cast<size_t>(grouping - list.begin()), dictionary);
    if (is_same) return;
  }
  if (list.empty() || list.back() != step) list.push_back(step);
}

void ReshapeChoice::remove(NameId event, size_t index, const Dictionary& dictionary) {
  std::vector<ReshapeStep>& list = edit(event);
  const ReshapeStep removed = list[index];
  const auto later = list.erase(list.begin() + static_cast<ptrdiff_t>(index));
  const auto names_its_group = [&](const ReshapeStep& step) {
    if (step.renames() || step.name == kNoName || !removed.renames()) return false;
    if (!removed.is_grouping()) return dictionary.text(step.name) == title_of_library(dictionary.text(removed.name));
    // No zone has the title of a site or a file. Code without a symbol has that of its module.
    return dictionary.first_site_of(step.name) == 0 ||
           (removed.kind == ReshapeStep::Kind::group_by_module && dictionary.first_site_of(step.name, true) != 0);
  };
  list.erase(std::remove_if(later, list.end(), names_its_group), list.end());
}

}  // namespace kymo::viewer
