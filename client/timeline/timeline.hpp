#pragma once

#include "client/timeline/description.hpp"
#include "client/timeline/readout.hpp"

namespace kymo {

/// An item that is pointed at or selected, as it is to be shown.
struct Focus {
  Description description;
  std::optional<Box> box;
};

/// All that a painter needs.
struct Scene {
  std::shared_ptr<const Snapshot> snapshot = std::make_shared<Snapshot>();
  DisplayList list;
  Metrics metrics;
  int scroll = 0;
  int content_height = 0;
  std::string span_label;

  std::optional<int> caret_x;
  std::string caret_label;  // empty without a caret
  std::vector<TrackReadout> readouts;
  bool readouts_are_partial = false;

  std::optional<Focus> hovered;
  std::optional<Focus> selected;
  std::optional<NameId> highlight;
};

/// The state of one view of a capture: what the user has asked for, and the scene that follows from it.
class Timeline {
 public:
  /// With a loader, nothing here waits for the disk. `live` starts it following the newest data.
  Timeline(Capture& capture, Loader* loader, bool live);

  /// Brings the scene up to date. Returns true when that has changed it.
  bool update();
  [[nodiscard]] const Scene& scene() const { return scene_; }
  /// False while something is still being loaded.
  [[nodiscard]] bool is_settled() const {
    return !picture_is_stale_ && !focus_is_stale_ && !readout_is_stale_ && !candidate_ && !search_;
  }

  [[nodiscard]] const TimeView& view() const { return view_; }
  [[nodiscard]] bool is_following() const { return following_; }
  [[nodiscard]] bool is_paused() const { return paused_; }
  [[nodiscard]] std::optional<Nanos> caret() const { return caret_; }

  // Places are pixels in the plot.

  void resize(int width, int height, const Metrics& metrics);
  void zoom(double x, double factor);
  /// At the pointer, or failing that the caret or the middle.
  void zoom(double factor);
  void pan(double pixels);
  void scroll_to(int scroll);
  void show(Range range, double margin);
  void show_all();
  void toggle(TrackId track);

  void follow();
  /// A paused view keeps its snapshot. Recording goes on.
  void set_paused(bool paused);
  /// No more data will come.
  void end_live();

  struct Pointer {
    double x;
    int y;
    bool operator==(const Pointer&) const = default;
  };
  void point_at(std::optional<Pointer> pointer);
  void scrub(double x);
  void clear_caret();

  void select(std::optional<Item> item);
  void select_at(Pointer pointer);
  void zoom_to_selection();
  void highlight(std::optional<NameId> name);
  /// Selects and shows a zone of that name and length, such as the slowest.
  void go_to_zone(NameId name, Nanos length);
  void go_to_slowest_frame();

 private:
  using Search = std::function<std::optional<Item>(Reader&)>;

  [[nodiscard]] Range bounds(const Snapshot& snapshot) const;
  [[nodiscard]] TimeView view_for(const Snapshot& snapshot) const;
  Vantage vantage(Reader& reader) const;
  void moved();
  bool adopt_snapshot();
  void run_search();
  void lay_out();
  void update_picture();
  void update_focus();
  void update_readout();

  Capture& capture_;
  Loader* loader_;
  Scene scene_;
  Layout layout_;

  TimeView view_;
  int height_ = 0;
  std::set<TrackId> collapsed_;
  bool live_;
  bool following_;
  bool paused_ = false;
  bool untouched_ = true;  // the view is still the one that was chosen for the user

  std::optional<Pointer> pointer_;
  std::optional<Nanos> caret_;
  std::optional<Item> selection_;
  Search search_;
  bool zoom_wanted_ = false;

  // A live snapshot is shown once its parts have been loaded, so that the newest data does not flicker.
  std::shared_ptr<const Snapshot> candidate_;
  Nanos candidate_since_ = 0;

  bool picture_is_stale_ = true;
  bool focus_is_stale_ = true;
  bool readout_is_stale_ = true;
};

}  // namespace kymo
