// The user's steps of reshaping, which the panels of call stacks show as breadcrumbs.
#pragma once

#include <array>

#include "client/analysis/calls/reshaping.hpp"

namespace kymo::viewer {

/// Zones and samples have different names, and so each have their own steps. `event` is as in Scope, and says which.
class ReshapeChoice {
 public:
  [[nodiscard]] const std::vector<ReshapeStep>& steps(NameId event) const { return steps_[event != 0 ? 1 : 0]; }

  /// Appends the step, unless it repeats the last. A grouping replaces any other, and if it is the present one, ends
  /// it.
  void add(NameId event, const ReshapeStep& step, const Dictionary& dictionary);
  /// Also removes the later steps that name a group or library which this one made.
  void remove(NameId event, size_t index, const Dictionary& dictionary);
  void clear(NameId event) { edit(event).clear(); }

 private:
  std::vector<ReshapeStep>& edit(NameId event) { return steps_[event != 0 ? 1 : 0]; }

  std::array<std::vector<ReshapeStep>, 2> steps_;
};

}  // namespace kymo::viewer
