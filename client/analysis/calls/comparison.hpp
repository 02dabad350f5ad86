// Compares two scopes name by name, or as call trees, and judges which changes are more than noise.
#pragma once

#include "client/analysis/calls/call_tree.hpp"
#include "client/analysis/waits/coverage.hpp"

namespace kymo::analysis {

/// A scope of some capture.
struct Run {
  std::shared_ptr<Capture> capture;
  std::shared_ptr<const Snapshot> snapshot;
  Scope scope;
};

enum class Per { total, call, frame };

/// One name's inclusive time or amount on one side.
struct Measure {
  uint64_t count = 0;
  double value = 0;
  double error = 0;                // a standard error: how much chance alone may move the value
  bool is_partly_unknown = false;  // the value is CPU time, and lacks time whose scheduling was not observed
};

struct Difference {
  std::string name;
  std::optional<NameId> id;  // the name's id in the new capture
  Measure before;
  Measure after;
  double weight = 0;  // the change, as a share of the old side's time in zones

  [[nodiscard]] double change() const { return after.value - before.value; }
  [[nodiscard]] bool is_in_both() const { return before.count != 0 && after.count != 0; }
  /// Whether the value has changed by more than the spread explains, and by enough to matter.
  [[nodiscard]] bool is_clear() const {
    return is_slower_by(0) || Difference{{}, {}, after, before, -weight}.is_slower_by(0);
  }
  /// Whether the value has clearly grown by more than `share`, which is 0.1 for 10%.
  [[nodiscard]] bool is_slower_by(double share) const;
};

/// The name of `Comparison::total`.
constexpr std::string_view kTotalName = "(total)";

struct Comparison {
  std::vector<Difference> rows;  // the greatest change first
  /// All that is in the scope's zones or samples, so that new and renamed names count too. Per call, the new value is
  /// scaled to the old side's amount of work, which is judged by the calls of the names that both sides have.
  Difference total;
  std::string metric;  // empty for time, or for the samples' weight
  std::string unit;
  Coverage old_coverage;
  Coverage new_coverage;
};

/// Names are matched as NameMatching does. `metric` names an amount to compare in place of time, such as "wait time".
/// If it is empty, stacks that have only amounts are compared by their first amount of wait time or bytes.
Result<Comparison> compare(const Run& before, const Run& after, Per per, const OnProgress& on_progress = {},
                           std::string metric = {});

/// Returns a warning if totals are compared over very different lengths of time, and otherwise an empty string.
std::string caution_about(const Run& before, const Run& after, Per per);

/// The new side's call tree, and each node's value on both sides.
struct TreeDifference {
  CallTree tree;
  std::vector<std::pair<double, double>> values;  // by node: the old value (NaN where the old tree is cut), and the new
};
Result<TreeDifference> compare_trees(const Run& before, const Run& after, Per per, bool is_bottom_up,
                                     const OnProgress& on_progress = {});

}  // namespace kymo::analysis
