// Connects the steps of imported flows into arrows.
#pragma once

#include <map>

#include "client/formats/builder/catalog.hpp"
#include "client/formats/builder/sorter.hpp"

namespace kymo::formats {

/// The flows that have begun and not ended. Each process may number its flows from 1, yet a flow may also lead from
/// one process to another. So a step continues the flow with its key that began in its own process, and only if there
/// is none, the latest one from elsewhere.
class OpenFlows {
 public:
  static constexpr size_t kMostOpen = size_t{1} << 19U;

  explicit OpenFlows(Catalog& catalog) : catalog_(catalog) {}

  /// Steps come in order of time. Returns the step from which an arrow leads to this one, if there is any.
  std::optional<ImportEvent> add(const ImportEvent& step);
  void finish();

 private:
  /// The last step of each flow, by its key and the process in which it began.
  using Steps = std::map<std::pair<uint64_t, uint32_t>, ImportEvent>;

  Steps::iterator find_in_other_process(const ImportEvent& step);
  void report_if_unused(const ImportEvent& last_step);
  void drop(Steps& steps);

  Catalog& catalog_;
  Steps steps_;
  /// Flows whose key was used again at `time_`. Begins are sorted before ends, so their own ends may still come.
  Steps replaced_;
  Nanos time_ = kStartOfTime;
};

}  // namespace kymo::formats
