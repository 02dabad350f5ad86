#pragma once

#include <memory>
#include <vector>

#include "common/result.hpp"

namespace kymo {

struct Image {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> rgb;  // rows from the top
};

Status write_png(const Image& image, const std::string& path);

/// An OpenGL 3.3 context that needs no display, and draws to a picture. It is current for as long as it lives.
class Offscreen {
 public:
  static Result<std::unique_ptr<Offscreen>> create(int width, int height);
  ~Offscreen();

  /// Returns when all drawing is done.
  static void finish();
  [[nodiscard]] Image read() const;

 private:
  Offscreen() = default;

  void* display_ = nullptr;
  void* context_ = nullptr;
  int width_ = 0;
  int height_ = 0;
};

}  // namespace kymo
