// Where the user points in a timeline: the mouse pointer, and the caret at which the tracks' values are read.
#pragma once

#include "client/viewer/timeline/parts/context_factory.hpp"

namespace kymo::viewer {

class Cursor {
 public:
  /// A position in the plot, in pixels.
  struct Pointer {
    double x;
    int y;
    bool operator==(const Pointer&) const = default;
  };

  Cursor(const Scene& scene, StaleParts& stale, Viewport& viewport, const ContextFactory& contexts)
      : scene_(scene), stale_(stale), viewport_(viewport), contexts_(contexts) {}

  /// None while the pointer is outside the plot.
  [[nodiscard]] std::optional<Pointer> pointer() const { return pointer_; }
  [[nodiscard]] std::optional<Nanos> caret() const { return caret_; }

  void point_at(std::optional<Pointer> pointer);
  /// Puts the caret at pixel `x`, and holds the view still.
  void scrub(double x);
  /// Sets or clears the caret. The time is clamped to the capture.
  void set_caret(std::optional<Nanos> time);
  /// Records whether the view has just jumped to a new selection.
  void set_has_jumped(bool has_jumped) { has_jumped_ = has_jumped; }

  /// The time at `pointer`, snapped to a nearby edge of a zone or a frame.
  [[nodiscard]] Nanos snap(Pointer pointer) const;
  /// Where a mark would go now: at the pointer, or failing that the caret or the selection if in view, or the middle.
  /// After a jump the selection comes first, until the pointer moves.
  [[nodiscard]] Nanos time_for_mark() const;
  /// The pixel about which the keys zoom: at the pointer, or failing that the caret or the middle.
  [[nodiscard]] double zoom_anchor() const;

 private:
  const Scene& scene_;
  StaleParts& stale_;
  Viewport& viewport_;
  const ContextFactory& contexts_;
  std::optional<Pointer> pointer_;
  std::optional<Nanos> caret_;
  bool has_jumped_ = false;  // the view jumped to the selection, and the pointer has not moved since
};

}  // namespace kymo::viewer
