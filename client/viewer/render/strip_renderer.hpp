// Draws a display list's strips with OpenGL.
#pragma once

#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// Draws a display list's strips with OpenGL 3.3. Each kind of strip has its own small shader program, because a
/// software rasterizer pays for every branch. The OpenGL context must be current whenever the renderer is used or
/// destroyed.
class StripRenderer {
 public:
  /// Where the plot is in the target, in pixels from the top left.
  struct Placement {
    float target_width = 0;
    float target_height = 0;
    float left = 0;
    float top = 0;
  };

  struct Style {
    float unit = 1;
    uint32_t neutral = 0;
    uint32_t accent = 0;
    uint32_t warning = 0;
    uint32_t danger = 0;
    std::optional<NameId> highlight;  // all other zones fade
  };

  static Result<std::unique_ptr<StripRenderer>> create();
  ~StripRenderer();

  /// The target is the present viewport. This changes the program, textures, buffers, blending and scissor.
  void draw(const DisplayList& list, const Placement& placement, const Style& style) const;

 private:
  static constexpr size_t kKinds = static_cast<size_t>(StripKind::notes) + 1;

  StripRenderer() = default;

  std::array<uint32_t, kKinds> programs_{};
  uint32_t vertex_array_ = 0;
  uint32_t strips_ = 0;
  uint32_t texels_ = 0;
  uint32_t palette_ = 0;
};

}  // namespace kymo::viewer
