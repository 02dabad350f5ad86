// The vertical side of a timeline: the user's choices of tracks, the layout that follows from them, and scrolling.
#pragma once

#include "client/viewer/timeline/parts/function_rows.hpp"
#include "client/viewer/timeline/parts/level_fitter.hpp"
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
  /// Folds or unfolds a track that is listed.
  void toggle(TrackId track);
  /// Hides a track that is listed. A thread's other tracks go with its first.
  void hide(TrackId track);
  /// Whether `counter` can be put into the chart of `other`, which is a counter or a group of them.
  [[nodiscard]] bool can_share_chart(TrackId counter, TrackId other) const;
  void share_chart(TrackId counter, TrackId other);
  /// The nearest track above `counter` that it can share a chart with.
  [[nodiscard]] std::optional<TrackId> chart_above(TrackId counter) const;
  /// Takes a counter out of the chart that the user put it in, or dissolves such a chart.
  void split_chart(const TrackKey& key);
  [[nodiscard]] bool can_split_chart(const TrackKey& key) const;
  /// Whether `track` may be moved next to `beside`. Tracks stay within their process.
  [[nodiscard]] bool can_move(TrackId track, TrackId beside) const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool shows(TrackId track) const { return layout_.find(track) != nullptr; }

  void scroll_to(int scroll);
  void scroll_by(int pixels) { scroll_to(scene_.scroll + pixels); }
  /// Lets the last tracks scroll up to the top, as on the last page of a print.
  void allow_blank_end() { allows_blank_end_ = true; }
  /// Fits all tracks to each view, and not only those that show, so that the pages of a print agree.
  void fit_all_tracks() { fits_all_ = true; }
  /// While this is set, as during a drag, no track changes its height.
  void hold_heights(bool holds) { stale_.picture |= std::exchange(holds_heights_, holds) && !holds; }

  // For the timeline's other parts.

  /// The plot's height in pixels, which is 0 until the first `resize`.
  [[nodiscard]] int height() const { return height_; }
  /// The monitor's scale.
  [[nodiscard]] float scale() const { return scale_; }
  [[nodiscard]] const FunctionScans& function_scans() const { return function_rows_.scans(); }
  void resize(int height, float scale);
  /// What the layout would be with `snapshot` and `view`. `adopt` makes that the present layout.
  Layout layout_for(Reader& reader, const Snapshot& snapshot, const TimeView& view);
  /// The present layout, with its heights for a later snapshot that has the same tracks.
  [[nodiscard]] Layout same_tracks_in(const Snapshot& snapshot) const;
  void adopt(Layout layout);
  /// Goes on measuring how busy the threads are. Returns true when the layout should be made again.
  bool measure(Reader& reader, const Snapshot& snapshot) { return activity_.update(reader, snapshot); }
  /// Makes the tracks in view as tall as what they show. The track at `anchor_y` of the plot stays in its place.
  /// Returns true if the layout has changed.
  bool fit(Reader& reader, const TimeView& view, bool is_following, int anchor_y);
  /// Unfolds what hides a zone at that depth of `track`. Returns false if nothing does.
  bool unfold(TrackIndex track, uint32_t depth);
  void scroll_into_view(const PlacedTrack& placed, uint32_t depth);

 private:
  void publish_layout();

  Dictionary& dictionary_;
  Scene& scene_;
  StaleParts& stale_;
  TrackChoices choices_;
  Layout layout_;
  FunctionRows function_rows_;
  Activity activity_;
  LevelFitter fitter_;
  int height_ = 0;
  float scale_ = 1;
  bool allows_blank_end_ = false;
  bool fits_all_ = false;
  bool holds_heights_ = false;
};

}  // namespace kymo::viewer
