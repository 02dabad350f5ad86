// Lays out the arrows that show a function's jumps beside its instructions.
#pragma once

#include <vector>

#include "client/namespaces.hpp"
#include "client/symbols/native/disassembly.hpp"

namespace kymo::analysis {

/// All jumps to one instruction, which share a vertical line. Instructions are given by their index.
struct JumpArrow {
  static constexpr uint32_t kMostLanes = 10;

  size_t target = 0;
  std::vector<size_t> sources;  // in ascending order
  // The line's ends.
  size_t first = 0;
  size_t last = 0;
  /// Lane 0 is next to the instructions. Lines in one lane never touch. None if all lanes are taken.
  std::optional<uint32_t> lane;
};

/// The arrows by ascending target. Shorter lines get the inner lanes, so that nested loops look nested.
std::vector<JumpArrow> jump_arrows(const std::vector<Instruction>& instructions);

}  // namespace kymo::analysis
