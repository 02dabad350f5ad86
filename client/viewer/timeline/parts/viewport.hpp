// The range of time that a timeline shows: zooming, panning, following a live capture, and going back and forward.
#pragma once

#include "client/viewer/timeline/parts/stale_parts.hpp"
#include "client/viewer/timeline/parts/view_history.hpp"
#include "client/viewer/timeline/scene.hpp"

namespace kymo::viewer {

/// How the selection is brought into view. `fit` zooms only if it would be too small to see, or wider than the view.
enum class Reveal { none, pan, fit, zoom };

/// Coordinates are pixels in the plot. Any move by the user stops the view from following the newest data.
class Viewport {
 public:
  /// The view stays within the snapshot of `scene`. `is_live` makes it follow the newest data.
  Viewport(const Scene& scene, StaleParts& stale, bool is_live)
      : scene_(scene), stale_(stale), is_live_(is_live), is_following_(is_live) {}

  [[nodiscard]] const TimeView& view() const { return view_; }
  [[nodiscard]] const ViewHistory& history() const { return history_; }
  [[nodiscard]] bool is_live() const { return is_live_; }
  [[nodiscard]] bool is_following() const { return is_following_; }
  /// The range to save. None if the user has not chosen one.
  [[nodiscard]] std::optional<Range> chosen_range() const;

  /// The time at `x` stays there. A factor above 1 zooms in.
  void zoom(double x, double factor);
  void pan(double pixels);
  /// `margin` is the share of the width that is left free on each side.
  void show(Range range, double margin);
  /// As `show`, for one step of a drag.
  void drag_to(Range range);
  /// Pans to `range`, unless it is in view already.
  void bring_into_view(Range range);
  /// Brings a selected item's `span` into view.
  void reveal(Range span, Reveal how);
  void show_all();
  /// Goes back or forward through earlier views; `direction` is -1 or 1.
  void revisit(int direction);
  /// Follows the newest data of a live capture, or else pans to the capture's end.
  void follow();
  /// Keeps the present range from now on, as if the user had moved to it.
  void hold() { is_following_ = is_initial_ = false; }

  // For the timeline's other parts.

  void resize(int width) { view_.resize(width); }
  /// Shows a saved range, without adding to the history.
  void restore(Range range);
  /// No more data will come. The initial view then shows the whole capture, unless it `is_paused`.
  void end_live(bool is_paused);
  /// The range of `snapshot` within which the view stays.
  [[nodiscard]] Range bounds(const Snapshot& snapshot) const;
  /// What the view would be with `snapshot`. `adopt` makes that the present view.
  [[nodiscard]] TimeView view_for(const Snapshot& snapshot) const;
  void adopt(const TimeView& view) { view_ = view; }

 private:
  void move_to(TimeView view, bool is_jump);

  const Scene& scene_;
  StaleParts& stale_;
  TimeView view_;
  ViewHistory history_;
  bool is_live_;
  bool is_following_;
  bool is_initial_ = true;  // the user has not moved the initial view
};

}  // namespace kymo::viewer
