// One timeline view of a capture. Commands change its state, and `update` then rebuilds the Scene that is painted.
#pragma once

#include "client/viewer/timeline/marks.hpp"
#include "client/viewer/timeline/match_counter.hpp"
#include "client/viewer/timeline/scene.hpp"
#include "client/viewer/timeline/view_history.hpp"

namespace kymo::viewer {

/// How the selection is brought into view. `fit` zooms only if it would be too small to see, or wider than the view.
enum class Reveal { none, pan, fit, zoom };

/// What is kept of a view when its capture is saved, and what a print starts from.
struct ViewState {
  std::string name;
  TrackChoices tracks;
  std::optional<Range> range;  // none for the whole capture
  int scroll = 0;
};

/// The state of one view of a capture: what the user has asked for, and the scene that follows from it.
class Timeline {
 public:
  struct Pointer {
    double x;
    int y;
    bool operator==(const Pointer&) const = default;
  };
  using Search = std::function<std::optional<TimelineItem>(const ViewContext&)>;

  /// With a loader, nothing here waits for the disk. `live` makes the view follow the newest data. The views of a
  /// capture share `shared_marks`; without them, the timeline has its own marks.
  Timeline(Capture& capture, Loader* loader, bool live, std::shared_ptr<Marks> shared_marks = nullptr);

  [[nodiscard]] ViewState state() const;
  /// Restores a saved state. It may be called before the first `resize`.
  void restore(const ViewState& state);

  /// Brings the scene up to date. Returns true when that has changed it.
  bool update();
  [[nodiscard]] const Scene& scene() const { return scene_; }
  /// False while something is still being loaded.
  [[nodiscard]] bool is_settled() const {
    return !is_stale() && !candidate_ && !overview_is_due_ && matches_.is_settled();
  }

  [[nodiscard]] const TimeView& view() const { return view_; }
  [[nodiscard]] const ViewHistory& history() const { return history_; }
  [[nodiscard]] bool is_following() const { return following_; }
  [[nodiscard]] bool is_paused() const { return paused_; }
  [[nodiscard]] std::optional<Nanos> caret() const { return caret_; }
  [[nodiscard]] const std::optional<TimelineItem>& selection() const { return selection_; }
  [[nodiscard]] Nanos budget() const { return budget_; }

  // Coordinates are pixels in the plot. The overview has the same width as the plot.

  /// `scale` is the monitor's.
  void resize(int width, int height, float scale, int overview_height = 0);
  void zoom(double x, double factor);
  /// Zooms about the pointer, or failing that the caret or the middle.
  void zoom(double factor);
  void pan(double pixels);
  void scroll_to(int scroll);
  /// Lets the last tracks scroll up to the top, as on the last page of a print.
  void allow_blank_end() { allows_blank_end_ = true; }
  void show(Range range, double margin);
  /// As `show`, for one step of a drag.
  void drag_to(Range range);
  /// Pans to `range`, unless it is in view already.
  void bring_into_view(Range range);
  void show_all();
  /// Back or forward through earlier views; `direction` is -1 or 1.
  void revisit(int direction);
  /// The track choices, to be modified. Changes show after the next update.
  TrackChoices& edit_tracks();
  [[nodiscard]] const TrackChoices& tracks() const { return tracks_; }
  /// Gives the zones of that name, or a FILE:LINE, a row of their own, where it can be seen.
  void show_function(NameId function);
  /// Whether `track` may be moved next to `beside`. Tracks stay within their process.
  [[nodiscard]] bool can_move(TrackId track, TrackId beside) const;
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool shows(TrackId track) const { return layout_.find(track) != nullptr; }
  /// Sets the frame budget. With 0, it is derived from the mean frame time.
  void set_budget(Nanos budget);

  void follow();
  /// A paused view keeps its snapshot. Recording goes on.
  void set_paused(bool paused);
  /// No more data will come.
  void end_live();

  void point_at(std::optional<Pointer> pointer);
  void scrub(double x);
  /// Sets or clears the caret. The time is clamped to the capture.
  void set_caret(std::optional<Nanos> time);
  /// The time at the pointer, snapped to a nearby edge of a zone or a frame.
  Nanos snap(Pointer pointer);
  /// Where a mark would go now: at the pointer, or failing that the caret or the selection if in view, or the middle.
  /// After a jump the selection comes first, until the pointer moves.
  Nanos time_for_mark();
  /// Pins the value of the chart under the pointer. Does nothing if no chart is there.
  void add_pin(Pointer pointer);

  void select(std::optional<TimelineItem> item, Reveal reveal = Reveal::none);
  void select_at(Pointer pointer);
  void zoom_to_selection() { select(selection_, Reveal::zoom); }
  /// Queues a search, which is retried in each update until it has no cache misses. Its result is then selected.
  void seek(Reveal reveal, Search search) { searches_.emplace_back(reveal, std::move(search)); }
  void highlight(std::optional<NameId> zone_name);

  /// A critical path, which is drawn in place of all other arrows. Empty for none.
  void show_path(std::vector<PathStep> path);

  /// Sets the search whose matches are highlighted. Null for none.
  void set_search(std::shared_ptr<const ZoneSearch> search, bool counts = true);
  [[nodiscard]] const std::shared_ptr<const ZoneSearch>& search() const { return matches_.search(); }

  [[nodiscard]] Marks& marks() const { return *marks_; }

  std::string name;

 private:
  [[nodiscard]] bool is_stale() const;
  [[nodiscard]] Range bounds(const Snapshot& snapshot) const;
  [[nodiscard]] TimeView view_for(const Snapshot& snapshot) const;
  ViewContext view_context(Reader& reader) const { return view_context(reader, *scene_.snapshot, layout_, view_); }
  ViewContext view_context(Reader& reader, const Snapshot& snapshot, const Layout& layout, const TimeView& view) const;
  void move_to(TimeView view, bool is_jump);
  bool adopt_snapshot();
  void run_searches();
  Layout layout_for(Reader& reader, const Snapshot& snapshot, const TimeView& view);
  void set_layout(Layout layout);
  void invalidate();
  void update_picture();
  void update_overview();
  bool update_focus(const std::optional<TimelineItem>& item, Detail detail, Reader& reader,
                    std::optional<Focus>& focus);
  void unfold_selection();
  void reveal_selection();
  void update_foreground();
  void update_readout();

  Capture& capture_;
  Loader* loader_;
  std::shared_ptr<Marks> marks_;
  Scene scene_;
  Layout layout_;

  TimeView view_;
  ViewHistory history_;
  int height_ = 0;
  int overview_height_ = 0;
  float scale_ = 1;
  bool allows_blank_end_ = false;
  std::optional<ViewState> restored_;  // until there is a size and a layout for it
  Nanos budget_ = 0;
  TrackChoices tracks_;
  bool live_;
  bool following_;
  bool paused_ = false;
  bool untouched_ = true;  // the user has not moved the initial view

  std::optional<Pointer> pointer_;
  std::optional<Nanos> caret_;
  std::optional<TimelineItem> selection_;
  bool has_jumped_ = false;  // the view jumped to the selection, and the pointer has not moved since
  Reveal reveal_ = Reveal::none;
  std::deque<std::pair<Reveal, Search>> searches_;
  Annotations shown_marks_;
  std::vector<PathStep> path_;
  FunctionScans functions_;
  MatchCounter matches_;

  // The next snapshot. It is shown once its visible parts are loaded, or after 100 ms, so that new data does not
  // flicker.
  std::shared_ptr<const Snapshot> candidate_;
  Nanos candidate_since_ = 0;

  bool layout_is_stale_ = true;
  bool picture_is_stale_ = true;
  bool foreground_is_stale_ = true;
  bool readout_is_stale_ = true;
  bool overview_is_due_ = false;
  Nanos next_overview_at_ = 0;
  std::shared_ptr<const Snapshot> overview_snapshot_;  // while its parts are being loaded
};

}  // namespace kymo::viewer
