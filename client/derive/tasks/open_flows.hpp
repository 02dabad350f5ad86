// Pairs each step of a flow with the step before it. Recording and importing both use this.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "common/format/format.hpp"

namespace kymo::derive {

/// The last step of each flow that has begun and not ended. A `FlowStep` has a `time`.
///
/// Each owner, such as a process, may number its flows from 1, yet a flow may also lead from one owner to another. So a
/// step continues the flow with its key that its own owner began, and only if there is none, the latest of the others.
template <typename Key, typename FlowStep>
class OpenFlows {
 public:
  using OwnedKey = std::pair<Key, uint32_t>;
  using Steps = std::map<OwnedKey, FlowStep>;
  using Flow = typename Steps::iterator;

  /// The flow that a step continues, or that a begin replaces. Calls `on_candidate` with the last step of each other
  /// owner's flow that it has considered.
  std::optional<Flow> find(const OwnedKey& key, Phase phase, const auto& on_candidate) {
    constexpr size_t kMostCandidates = 256;
    if (const auto own = steps.find(key); own != steps.end()) return own;
    if (phase == Phase::begin) return std::nullopt;
    std::optional<Flow> latest;
    auto each = steps.lower_bound({key.first, 0});
    for (size_t tried = 0; tried < kMostCandidates && each != steps.end() && each->first.first == key.first;
         ++each, ++tried) {
      if (!latest || each->second.time > (*latest)->second.time) latest = each;
      on_candidate(each->second);
    }
    return latest;
  }

  /// Makes `step` the flow's last one, or closes the flow at its end. Returns the step before it.
  FlowStep advance(Flow flow, Phase phase, const FlowStep& step) {
    const FlowStep previous = std::exchange(flow->second, step);
    if (phase == Phase::end) steps.erase(flow);
    return previous;
  }

  Steps steps;
};

}  // namespace kymo::derive
