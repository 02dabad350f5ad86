#include "client/formats/builder/open_flows.hpp"

namespace kymo::formats {
namespace {

Phase phase_of(const ImportEvent& step) {
  return static_cast<Phase>(step.value);
}

}  // namespace

OpenFlows::Steps::iterator OpenFlows::find_in_other_process(const ImportEvent& step) {
  auto latest = steps_.end();
  size_t waiting = 0;
  auto each = steps_.lower_bound({step.key, 0});
  for (size_t tried = 0; tried < kMostProcessesToSearch && each != steps_.end() && each->first.first == step.key;
       ++each, ++tried) {
    if (latest == steps_.end() || each->second.time > latest->second.time) latest = each;
    if (phase_of(each->second) == Phase::begin) ++waiting;
  }
  if (waiting > 1)
    catalog_.report("several other processes had begun a flow with one id, and the latest got the arrow", step.place);
  return latest;
}

void OpenFlows::report_if_unused(const ImportEvent& last_step) {
  if (phase_of(last_step) == Phase::begin)
    catalog_.report("a flow that leads nowhere has no arrow", last_step.place, false);
}

void OpenFlows::drop(Steps& steps) {
  for (const auto& [key, step] : steps) report_if_unused(step);
  steps.clear();
}

std::optional<ImportEvent> OpenFlows::add(const ImportEvent& step) {
  if (std::exchange(time_, step.time) != step.time) drop(replaced_);
  const Steps::key_type own{step.key, catalog_.threads[step.thread].process};
  const Phase phase = phase_of(step);
  auto found = steps_.find(own);
  if (found == steps_.end() && phase != Phase::begin) found = find_in_other_process(step);
  if (found != steps_.end()) {
    // An end that comes before the new begin in the file belongs to the replaced flow.
    if (phase == Phase::end && step.place < found->second.place) {
      if (const auto earlier = replaced_.extract(found->first)) return earlier.mapped();
    }
    const ImportEvent previous = std::exchange(found->second, step);
    if (phase == Phase::end) steps_.erase(found);
    if (phase != Phase::begin) return previous;
    if (!replaced_.emplace(own, previous).second) report_if_unused(previous);
    return std::nullopt;
  }
  if (phase != Phase::begin) catalog_.report("a flow's step or end had no begin, so it has no arrow", step.place);
  if (phase == Phase::end) return std::nullopt;
  if (steps_.size() == kMostOpen) {
    catalog_.report("a flow past the limit of 524,288 that are open at once was skipped", step.place);
  } else {
    steps_[own] = step;
  }
  return std::nullopt;
}

void OpenFlows::finish() {
  drop(replaced_);
  drop(steps_);
}

}  // namespace kymo::formats
