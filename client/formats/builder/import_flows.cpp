#include "client/formats/builder/import_flows.hpp"

namespace kymo::formats {
namespace {

Phase phase_of(const ImportEvent& step) {
  return static_cast<Phase>(step.value);
}

}  // namespace

void ImportFlows::report_if_unused(const ImportEvent& last_step) {
  if (phase_of(last_step) == Phase::begin)
    catalog_.report("a flow that leads nowhere has no arrow", last_step.position, false);
}

void ImportFlows::drop(Steps& steps) {
  for (const auto& [key, step] : steps) report_if_unused(step);
  steps.clear();
}

std::optional<ImportEvent> ImportFlows::add(const ImportEvent& step) {
  if (std::exchange(time_, step.time) != step.time) drop(replaced_);
  const Steps::key_type own{step.key, catalog_.threads[step.thread].process};
  const Phase phase = phase_of(step);
  size_t begun_elsewhere = 0;
  const auto flow = open_.find(
      own, phase, [&](const ImportEvent& last) { begun_elsewhere += phase_of(last) == Phase::begin ? 1 : 0; });
  if (begun_elsewhere > 1)
    catalog_.report("several other processes had begun a flow with one id, and the latest got the arrow",
                    step.position);
  if (flow) {
    // An end that comes before the new begin in the file belongs to the replaced flow.
    if (phase == Phase::end && step.position < (*flow)->second.position) {
      if (const auto earlier = replaced_.extract((*flow)->first)) return earlier.mapped();
    }
    const ImportEvent previous = open_.advance(*flow, phase, step);
    if (phase != Phase::begin) return previous;
    if (!replaced_.emplace(own, previous).second) report_if_unused(previous);
    return std::nullopt;
  }
  if (phase != Phase::begin && (step.flags & ImportEvent::kMayBegin) == 0)
    catalog_.report("a flow's step or end had no begin, so it has no arrow", step.position);
  if (phase == Phase::end) return std::nullopt;
  if (open_.steps.size() == kMostOpen) {
    catalog_.report("a flow past the limit of 524,288 that are open at once was skipped", step.position);
  } else {
    open_.steps[own] = step;
  }
  return std::nullopt;
}

void ImportFlows::finish() {
  drop(replaced_);
  drop(open_.steps);
}

}  // namespace kymo::formats
