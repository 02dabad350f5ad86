// Offscreen drawing of the timeline, for the viewer's benchmarks.
#pragma once

#include <glad/gl.h>
#include <unistd.h>

#include "client/viewer/paint/timeline_painter.hpp"
#include "client/viewer/widgets/canvas.hpp"
#include "tests/bench/results.hpp"
#include "tests/support/child.hpp"
#include "tests/support/namespaces.hpp"
#include "tests/support/offscreen.hpp"

namespace kymo::bench {

/// Limits the rate to sixty frames per second.
inline void wait_for_next_frame(Nanos last_start) {
  usleep(static_cast<useconds_t>(std::max<Nanos>(last_start + kSecond / 60 - now(), 0) / kMicrosecond));
}

inline void settle(const std::function<bool()>& update) {
  test::wait_until("the view", update, 300 * kSecond);
}

/// Draws as the window does, at 1920x1080 and with no display.
class Picture {
 public:
  static constexpr Area kAll{0, 0, 1920, 1080};

  Picture() : target_(static_cast<int>(kAll.right), static_cast<int>(kAll.bottom)) {
    Result<std::unique_ptr<Canvas>> canvas = Canvas::create(1);
    if (!canvas.ok()) throw std::runtime_error(canvas.error().message);
    canvas_ = std::move(*canvas);
    ImGui::GetIO().DisplaySize = size_of(kAll);
  }

  /// Gives the timeline the picture's size, and its first snapshot.
  void prepare(Timeline& timeline) const {
    fit(timeline, areas_, canvas_->style());
    timeline.update();
  }

  /// Returns once the pixels have been rendered.
  void draw(const std::function<void(Canvas&)>& paint) {
    canvas_->begin_frame();
    paint(*canvas_);
    canvas_->end_frame();
    glFinish();
  }

  /// Brings the timeline up to date first.
  void draw(Timeline& timeline) {
    timeline.update();
    draw([&](Canvas& canvas) { paint_timeline(canvas, timeline.scene(), areas_); });
  }

 private:
  test::Offscreen target_;
  std::unique_ptr<Canvas> canvas_;
  TimelineAreas areas_{{}, kAll, {}, true};
};

/// Zooms from the whole capture to 100 ns and back while it pans, and reports what the frames cost.
void play_script(Picture& picture, Capture& capture, const std::string& name, bool shows_threads, Results& results);

}  // namespace kymo::bench
