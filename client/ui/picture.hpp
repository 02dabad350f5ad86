#pragma once

#include "client/cli/arguments.hpp"
#include "client/render/offscreen.hpp"
#include "client/ui/timeline_painter.hpp"

namespace kymo {

/// Draws a timeline as the window does, with no display.
class Picture {
 public:
  static Result<std::unique_ptr<Picture>> create(int width, int height, const Theme& theme);

  /// Gives the timeline the picture's size, and its first snapshot.
  void prepare(Timeline& timeline) const;
  /// Brings the timeline up to date and draws it. It returns when the pixels are there.
  void draw(Timeline& timeline);

  [[nodiscard]] Image image() const { return target_->read(); }
  [[nodiscard]] const TimelineAreas& areas() const { return areas_; }

 private:
  Picture() = default;

  std::unique_ptr<Offscreen> target_;
  std::unique_ptr<Canvas> canvas_;
  TimelineAreas areas_;
};

/// `kymo render`.
Status render_picture(const RenderOptions& options);

}  // namespace kymo
