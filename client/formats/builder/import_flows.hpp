// Connects the steps of imported flows into arrows.
#pragma once

#include "client/derive/tasks/open_flows.hpp"
#include "client/formats/builder/catalog.hpp"
#include "client/formats/builder/sorter.hpp"

namespace kymo::formats {

/// Pairs flows by process, allows for the order in which a file has steps of one time, and reports what does not fit.
class ImportFlows {
 public:
  static constexpr size_t kMostOpen = size_t{1} << 19U;

  explicit ImportFlows(Catalog& catalog) : catalog_(catalog) {}

  /// Steps come in order of time. Returns the step from which an arrow leads to this one, if there is any.
  std::optional<ImportEvent> add(const ImportEvent& step);
  void finish();

 private:
  using Flows = OpenFlows<uint64_t, ImportEvent>;
  using Steps = Flows::Steps;

  void report_if_unused(const ImportEvent& last_step);
  void drop(Steps& steps);

  Catalog& catalog_;
  Flows open_;
  /// Flows whose key was used again at `time_`. Begins are sorted before ends, so their own ends may still come.
  Steps replaced_;
  Nanos time_ = kStartOfTime;
};

}  // namespace kymo::formats
