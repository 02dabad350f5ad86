#pragma once

#include <deque>
#include <functional>

#include "client/render/strip_renderer.hpp"
#include "client/ui/look.hpp"

namespace kymo {

/// Dear ImGui and the strip renderer, on the OpenGL context that is current: a window's, or an off-screen one.
class Canvas {
 public:
  static Result<std::unique_ptr<Canvas>> create(float scale);
  ~Canvas();

  [[nodiscard]] const Look& look() const { return look_; }
  void set_theme(const Theme& theme);

  /// Begins a frame, and in it one window without a background that covers all of the display.
  static void begin_frame();
  /// Draws the frame to the present viewport.
  void end_frame();

  /// Puts the strips at this point in the window's drawing. The list must stay as it is until the frame ends.
  void add_strips(const DisplayList& list, const Area& plot, std::optional<NameId> highlight);

 private:
  Canvas() = default;

  Look look_;
  std::unique_ptr<StripRenderer> renderer_;
  std::deque<std::function<void()>> strip_draws_;  // of the present frame
};

}  // namespace kymo
