// The state of the Compare panel: a baseline, and how the present scope differs from it.
#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/viewer/models/calls/flame.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/queries/scope_choice.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"

namespace kymo::viewer {

struct CompareView {
  std::string error;  // safe to print
  Table table;
  TreeDifference trees;
  std::string caution;
};

class ComparisonModel {
 public:
  /// Compares with the whole of another capture.
  void set_baseline(std::shared_ptr<Capture> other, const std::string& title);
  /// Compares with a scope of the open capture. A scope that is unavailable leaves the baseline as it is.
  void set_baseline(std::shared_ptr<Capture> capture, std::shared_ptr<const Snapshot> snapshot,
                    const ResolvedScope& scope);
  /// Empty if there is no baseline.
  [[nodiscard]] const std::string& baseline_title() const { return baseline_title_; }

  void update(QueryTracker& tracker, const Scope& scope, Per per, bool is_bottom_up);

  std::optional<CompareView> view;
  SortedTable differences{std::nullopt};
  Flame flame;

 private:
  std::optional<Run> baseline_;
  std::string baseline_title_;
  int64_t baselines_ = 0;  // how often it has been set
  AsyncQuery<CompareView> query_;
};

}  // namespace kymo::viewer
