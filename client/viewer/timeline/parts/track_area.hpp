// The vertical side of a timeline: the user's choices of tracks, the layout that follows from them, and scrolling.
#pragma once

#include "client/viewer/timeline/parts/function_rows.hpp"
#include "client/viewer/timeline/parts/stale_parts.hpp"
#include "client/viewer/timeline/scene.hpp"

namespace kymo::viewer {

class TrackArea {
 public:
  /// It keeps the metrics, the content's height and the scroll position of `scene` up to date.
  TrackArea(Dictionary& dictionary, Scene& scene, StaleParts& stale)
      : dictionary_(dictionary), scene_(scene), stale_(stale), function_rows_(dictionary) {}

  [[nodiscard]] const TrackChoices& choices() const { return choices_; }
  /// The choices, to be modified. Changes show after the next update.
  TrackChoices& edit_choices();
  /// Gives the zones of that name, or a FILE:LINE, a row of their own, where it can be seen.
  void show_function(NameId function);
  /// Whether `track` may be moved next to `beside`. Tracks stay within their process.
  [[nodiscard]] bool can_move(TrackId track, TrackId beside) const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool shows(TrackId track) const { return layout_.find(track) != nullptr; }

  void scroll_to(int scroll);
  void scroll_by(int pixels) { scroll_to(scene_.scroll + pixels); }
  /// Lets the last tracks scroll up to the top, as on the last page of a print.
  void allow_blank_end() { allows_blank_end_ = true; }

  // For the timeline's other parts.

  /// The plot's height in pixels, which is 0 until the first `resize`.
  [[nodiscard]] int height() const { return height_; }
  /// The monitor's scale.
  [[nodiscard]] float scale() const { return scale_; }
  [[nodiscard]] const FunctionScans& function_scans() const { return function_rows_.scans(); }
  void resize(int height, float scale);
  /// What the layout would be with `snapshot` and `view`. `adopt` makes that the present layout.
  Layout layout_for(Reader& reader, const Snapshot& snapshot, const TimeView& view);
  void adopt(Layout layout);
  /// Unfolds the group that hides a zone's track. Returns false if no folded group hides `item`.
  bool unfold(const TimelineItem& item);
  void scroll_into_view(const TimelineItem& item);

 private:
  Dictionary& dictionary_;
  Scene& scene_;
  StaleParts& stale_;
  TrackChoices choices_;
  Layout layout_;
  FunctionRows function_rows_;
  int height_ = 0;
  float scale_ = 1;
  bool allows_blank_end_ = false;
};

}  // namespace kymo::viewer
