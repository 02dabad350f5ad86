// The steps that reshape a scope's call stacks before they are added up. reshaper.hpp carries them out.
#pragma once

#include <algorithm>
#include <vector>

#include "client/capture/model/dictionary.hpp"
#include "client/namespaces.hpp"

namespace kymo::analysis {

/// A rule that turns each stack into another stack, or drops it. A stack's self values go with it.
struct ReshapeStep {
  enum class Kind {
    merge,           // removes the name's frames; a stack that has no other frame keeps one
    fold_recursion,  // cuts the stack back whenever the name comes again; with kNoName, any name
    fold_library,    // turns each run of the library's frames into one frame
    focus,           // keeps the stacks that have the name, from its outermost frame on
    drop,            // drops the stacks that have the name
    group_by_site,   // gives all zones of one macro one name
    group_by_file,   // names frames after their source file, and turns each run of one file into one frame
    group_by_module  // likewise, for the executable or shared library
  };

  Kind kind = Kind::merge;
  /// A name as the earlier steps have left it. For fold_library, the text that `is_in_library` takes.
  NameId name = kNoName;

  [[nodiscard]] bool is_grouping() const { return kind >= Kind::group_by_site; }
  [[nodiscard]] bool renames() const { return is_grouping() || kind == Kind::fold_library; }

  bool operator==(const ReshapeStep&) const = default;
};

struct Reshaping {
  std::vector<ReshapeStep> steps;    // in the order in which they apply
  Dictionary* dictionary = nullptr;  // gets the titles of groups and libraries; needed if there are steps

  [[nodiscard]] bool has(ReshapeStep::Kind kind) const {
    return std::ranges::any_of(steps, [&](const ReshapeStep& step) { return step.kind == kind; });
  }
  /// Whether the result may lack some of the scope's time.
  [[nodiscard]] bool drops_stacks() const { return has(ReshapeStep::Kind::focus) || has(ReshapeStep::Kind::drop); }

  bool operator==(const Reshaping&) const = default;
};

}  // namespace kymo::analysis
