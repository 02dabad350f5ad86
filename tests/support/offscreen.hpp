// Offscreen rendering for tests and benchmarks.
#pragma once

#include <string>

#include "tests/support/pixels.hpp"

namespace kymo::test {

/// An OpenGL 3.3 context that needs no display, and draws to a picture. It is current for as long as it lives.
class Offscreen {
 public:
  Offscreen(int width, int height);
  ~Offscreen();
  Offscreen(const Offscreen&) = delete;
  Offscreen& operator=(const Offscreen&) = delete;

  [[nodiscard]] Pixels read() const;
  /// The name that the driver gives itself.
  [[nodiscard]] std::string renderer() const;

 private:
  void* display_;
  void* context_ = nullptr;
  int width_;
  int height_;
};

}  // namespace kymo::test
