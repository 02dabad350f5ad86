#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace demo {

/// Finds ways through a field of walls. Loading a new level is slow: that is the demo's hitch.
class Pathfinder {
 public:
  void load_level(int number);
  void plan_routes(int count);

 private:
  int search(int from, int reach);

  std::minstd_rand random_;
  std::vector<uint8_t> walls_;
  std::vector<int> visits_;
  int search_count_ = 0;
};

}  // namespace demo
