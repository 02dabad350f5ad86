#pragma once

#include "flock.hpp"

namespace demo {

/// Draws glowing birds into a picture that nobody sees.
class Renderer {
 public:
  void render(const Flock& flock, Pool& pool);

 private:
  void draw_birds(const Flock& flock);
  void blur(size_t begin, size_t end);
  void measure_light() const;

  static constexpr size_t kSide = 512;
  std::vector<float> pixels_ = std::vector<float>(kSide * kSide);
};

}  // namespace demo
