// Draws frames' pictures in the window.
#pragma once

#include <array>

#include "client/analysis/zones/frame_images.hpp"

namespace kymo::viewer {

/// The textures of the few pictures that were drawn last, in one OpenGL context.
class ImageTextures {
 public:
  ImageTextures() = default;
  ~ImageTextures();
  ImageTextures(const ImageTextures&) = delete;
  ImageTextures& operator=(const ImageTextures&) = delete;

  /// Adds the picture, unless it is null, as the window's next item. It is as wide as fits in a square of that size.
  void show(const std::shared_ptr<const FrameImage>& image, float size);

 private:
  struct Slot {
    std::shared_ptr<const FrameImage> image;
    uint32_t texture = 0;
    int used_in = 0;  // the number of the last frame that drew it
  };

  std::array<Slot, 4> slots_;
};

}  // namespace kymo::viewer
