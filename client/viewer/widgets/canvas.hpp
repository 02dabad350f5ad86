// The window's drawing surface.
#pragma once

#include <deque>
#include <functional>

#include "client/viewer/paint/surface.hpp"
#include "client/viewer/render/strip_renderer.hpp"
#include "client/viewer/widgets/image_textures.hpp"
#include "client/viewer/widgets/shaped_text.hpp"

namespace kymo::viewer {

/// Dear ImGui and the strip renderer, on the OpenGL context that is current. As a surface, it paints in Dear ImGui's
/// present window.
class Canvas final : public Surface {
 public:
  /// The new canvas is selected.
  static Result<std::unique_ptr<Canvas>> create(float scale);
  ~Canvas() override;

  /// Each canvas has a Dear ImGui context of its own. This makes it the current one, as all other methods need.
  void select() { ImGui::SetCurrentContext(context_); }

  [[nodiscard]] const WindowStyle& style() const override { return style_; }
  /// Call it only between frames.
  void set_style(const Style& style);

  /// Begins a frame, and in it one window without a background that covers all of the display.
  void begin_frame();
  /// Draws the frame to the present viewport.
  void end_frame();
  /// Whether some typed characters are missing from the font atlas. The next frame adds them.
  [[nodiscard]] bool lacks_letters() const { return shaped_text_.typed().size() != typed_letters_; }

  using Surface::fill;
  using Surface::text;

  void fill(const Area& area, Rgba color, float rounding) override;
  void triangle(const std::array<PixelPoint, 3>& corners, Rgba color) override;
  void line(PixelPoint from, PixelPoint to, Rgba color, float thickness) override;
  float width_of(std::string_view text, Font font) override;
  float text(const Area& area, std::string_view text, uint32_t color, Font font, Side side) override;
  void strips(const DisplayList& list, const Area& plot, std::optional<NameId> highlight) override;

  ImageTextures images;

 private:
  Canvas() = default;

  void push_clip(const Area& area) override;
  void pop_clip() override;
  void reload_fonts();

  ImGuiContext* context_ = nullptr;
  WindowStyle style_;
  ShapedText shaped_text_{style_};
  size_t typed_letters_ = 0;  // how many typed characters the atlas has
  std::unique_ptr<StripRenderer> renderer_;
  std::deque<std::function<void()>> strip_draws_;  // of the present frame
};

}  // namespace kymo::viewer
