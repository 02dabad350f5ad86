#include "renderer.hpp"

#include <algorithm>
#include <kymo/kymo.hpp>
#include <numeric>

namespace demo {

void Renderer::draw_birds(const Flock& flock) {
  KYMO_FUNCTION();
  for (const Bird& bird : flock.birds()) {
    for (size_t spot = 0; spot < 64; ++spot) {
      const size_t column = (static_cast<size_t>(bird.x) + spot % 8) % kSide;
      const size_t row = (static_cast<size_t>(bird.y) + spot / 8) % kSide;
      pixels_[row * kSide + column] += 0.05F;
    }
  }
}

void Renderer::blur(size_t begin, size_t end) {
  KYMO_FUNCTION();
  for (size_t row = begin; row < end; ++row) {
    KYMO_ZONE("row");
    float glow = 0;
    for (size_t column = 0; column < kSide; ++column) {
      float& pixel = pixels_[row * kSide + column];
      glow = 0.6F * glow + 0.3F * pixel + 0.001F;
      pixel = glow;
    }
  }
}

/// All of the counting is done under the lock: that is the demo's contention.
void Renderer::count_shades(size_t begin, size_t end) {
  KYMO_FUNCTION();
  const std::lock_guard lock(shades_mutex_);
  for (size_t place = begin * kSide; place < end * kSide; ++place)
    ++shades_[static_cast<size_t>(std::min(pixels_[place], 1.0F) * 63)];
}

void Renderer::measure_light() const {
  KYMO_FUNCTION();
  KYMO_COUNTER("brightness",
               std::accumulate(pixels_.begin(), pixels_.end(), 0.0) / static_cast<double>(pixels_.size()));
}

void Renderer::render(const Flock& flock, Pool& pool) {
  KYMO_FUNCTION();
  draw_birds(flock);
  {
    KYMO_ZONE("glow");
    shades_ = {};
    pool.for_slices(kSide, 6, [this](size_t begin, size_t end) {
      blur(begin, end);
      count_shades(begin, end);
    });
  }
  measure_light();
}

}  // namespace demo
