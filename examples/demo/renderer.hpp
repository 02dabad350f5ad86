#pragma once

#include <array>

#include "flock.hpp"

namespace demo {

/// Draws glowing birds into a picture that nobody sees.
class Renderer {
 public:
  void render(const Flock& flock, Pool& pool);

 private:
  void draw_birds(const Flock& flock);
  void blur(size_t begin, size_t end);
  void count_shades(size_t begin, size_t end);
  void measure_light() const;

  static constexpr size_t kSide = 512;
  std::vector<float> pixels_ = std::vector<float>(kSide * kSide);
  kymo::Mutex shades_mutex_{"histogram"};
  std::array<uint32_t, 64> shades_{};
};

}  // namespace demo
