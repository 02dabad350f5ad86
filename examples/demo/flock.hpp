#pragma once

#include <random>

#include "pool.hpp"

namespace demo {

constexpr float kWorldSize = 512;

struct Bird {
  float x = 0;
  float y = 0;
  float speed_x = 0;
  float speed_y = 0;
};

/// Birds that keep together, and apart, on a world whose edges wrap.
class Flock {
 public:
  void resize(size_t count);
  void update(Pool& pool);

  [[nodiscard]] const std::vector<Bird>& birds() const { return birds_; }

 private:
  void sort_into_cells();
  void find_neighbours(size_t begin, size_t end, std::vector<Bird>& pulls) const;
  void steer(size_t begin, size_t end);

  std::minstd_rand random_;
  std::vector<Bird> birds_;
  std::vector<Bird> next_;
  std::vector<size_t> cell_starts_;
};

}  // namespace demo
