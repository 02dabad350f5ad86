// One timeline view of a capture. Commands change the state of its parts, and `update` then rebuilds the Scene that is
// painted.
#pragma once

#include "client/viewer/timeline/parts/foreground_builder.hpp"
#include "client/viewer/timeline/parts/overview_builder.hpp"
#include "client/viewer/timeline/parts/picture_builder.hpp"

namespace kymo::viewer {

/// What is kept of a view when its capture is saved, and what a print starts from.
struct ViewState {
  std::string name;
  TrackChoices tracks;
  std::optional<Range> range;  // none for the whole capture
  int scroll = 0;
};

/// Owns the parts of one view, wires them together, and updates them in order. Code that needs one part takes that
/// part.
class Timeline {
 public:
  using Pointer = Cursor::Pointer;

  /// With a loader, nothing here waits for the disk. `live` makes the view follow the newest data. The views of a
  /// capture share `shared_marks`; without them, the timeline has its own marks.
  Timeline(Capture& capture, Loader* loader, bool live, std::shared_ptr<Marks> shared_marks = nullptr);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  [[nodiscard]] ViewState state() const;
  /// Restores a saved state. It may be called before the first `resize`.
  void restore(const ViewState& state);
  /// The sizes are the plot's, in pixels. `scale` is the monitor's.
  void resize(int width, int height, float scale, int overview_height = 0);

  /// Brings the scene up to date. Returns true when that has changed it. A part that had cache misses stays stale, and
  /// is rebuilt in the next update.
  bool update();
  [[nodiscard]] const Scene& scene() const { return scene_; }
  /// False while something is still being loaded.
  [[nodiscard]] bool is_settled() const;

  // The parts.

  [[nodiscard]] Viewport& viewport() { return viewport_; }
  [[nodiscard]] const Viewport& viewport() const { return viewport_; }
  [[nodiscard]] TrackArea& track_area() { return track_area_; }
  [[nodiscard]] const TrackArea& track_area() const { return track_area_; }
  [[nodiscard]] Cursor& cursor() { return cursor_; }
  [[nodiscard]] Selector& selector() { return selector_; }
  [[nodiscard]] ForegroundBuilder& foreground() { return foreground_; }
  [[nodiscard]] Marks& marks() const { return *marks_; }

  // Shorthands for the parts' most used state and commands.

  [[nodiscard]] const TimeView& view() const { return viewport_.view(); }
  [[nodiscard]] const TrackChoices& tracks() const { return track_area_.choices(); }
  [[nodiscard]] std::optional<Nanos> caret() const { return cursor_.caret(); }
  [[nodiscard]] const std::optional<TimelineItem>& selection() const { return selector_.selection(); }
  void show(Range range, double margin) { viewport_.show(range, margin); }
  void zoom(double x, double factor) { viewport_.zoom(x, factor); }
  TrackChoices& edit_tracks() { return track_area_.edit_choices(); }
  void point_at(std::optional<Pointer> pointer) { cursor_.point_at(pointer); }
  void scrub(double x) { cursor_.scrub(x); }
  void set_caret(std::optional<Nanos> time) { cursor_.set_caret(time); }
  void select_at(Pointer pointer) { selector_.select_at(pointer); }

  // What concerns several parts.

  [[nodiscard]] bool is_paused() const { return picture_.is_paused(); }
  /// A paused view keeps its snapshot. Recording goes on.
  void set_paused(bool paused) { picture_.set_paused(paused); }
  /// Takes the processes' command lines and titles out of the view, for a picture that is to be shared. The view must
  /// be paused.
  void hide_command_lines();
  /// Ends a pause, and goes to the newest data.
  void follow();
  /// No more data will come.
  void end_live() { viewport_.end_live(is_paused()); }

  [[nodiscard]] const std::shared_ptr<const ZoneSearch>& search() const { return matches_.search(); }
  /// Sets the search whose matches are highlighted. Null for none.
  void set_search(std::shared_ptr<const ZoneSearch> search, bool counts = true);

  [[nodiscard]] Nanos budget() const { return budget_; }
  /// Sets the frame budget. With 0, it is derived from the mean frame time.
  void set_budget(Nanos budget);

  /// Pins the value of the chart under the pointer. Does nothing if no chart is there.
  void add_pin(Pointer pointer);

  std::string name;

 private:
  [[nodiscard]] bool is_stale() const;
  bool adopt_snapshot();
  void rebuild_picture();
  void reveal_selection();

  std::shared_ptr<Marks> marks_;
  std::optional<ViewState> restored_;  // until there is a size and a layout for it
  Nanos budget_ = 0;
  Scene scene_;
  StaleParts stale_;

  // Each part refers only to members above it.
  Viewport viewport_;
  TrackArea track_area_;
  MatchCounter matches_;
  ContextFactory contexts_;
  Cursor cursor_;
  Selector selector_;
  PictureBuilder picture_;
  OverviewBuilder overview_;
  ForegroundBuilder foreground_;
};

}  // namespace kymo::viewer
