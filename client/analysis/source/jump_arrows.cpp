#include "client/analysis/source/jump_arrows.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace kymo::analysis {

std::vector<JumpArrow> jump_arrows(const std::vector<Instruction>& instructions) {
  std::map<size_t, std::vector<size_t>> sources_by_target;
  for (size_t index = 0; index < instructions.size(); ++index) {
    const std::optional<uint64_t> address = instructions[index].jump;
    if (!address) continue;
    const auto target = std::ranges::lower_bound(instructions, *address, {}, &Instruction::address);
    if (target != instructions.end() && target->address == *address)
      sources_by_target[static_cast<size_t>(target - instructions.begin())].push_back(index);
  }
  std::vector<JumpArrow> arrows;
  std::vector<JumpArrow*> by_length;
  arrows.reserve(sources_by_target.size());
  by_length.reserve(sources_by_target.size());
  for (const auto& [target, sources] : sources_by_target) {
    arrows.push_back({target, sources, std::min(target, sources.front()), std::max(target, sources.back())});
    by_length.push_back(&arrows.back());
  }
  std::ranges::stable_sort(by_length, {}, [](const JumpArrow* arrow) { return arrow->last - arrow->first; });

  std::array<std::map<size_t, size_t>, JumpArrow::kMostLanes> lanes;  // the first row of each line, by its last
  for (JumpArrow* arrow : by_length) {
    for (uint32_t lane = 0; lane < lanes.size() && !arrow->lane; ++lane) {
      const auto next = lanes[lane].lower_bound(arrow->first);
      if (next != lanes[lane].end() && next->second <= arrow->last) continue;
      lanes[lane].emplace(arrow->last, arrow->first);
      arrow->lane = lane;
    }
  }
  return arrows;
}

}  // namespace kymo::analysis
