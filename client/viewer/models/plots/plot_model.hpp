// The state of the Over time panel: the plot of the chosen function, or without one, where each frame's time went.
#pragma once

#include "client/analysis/trends/plot_selection.hpp"
#include "client/viewer/models/plots/plot_tracks.hpp"
#include "client/viewer/models/plots/plot_zoom.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"

namespace kymo::viewer {

class PlotModel {
 public:
  /// What the user has chosen in the panel.
  struct Options {
    bool shows_sums = false;  // or else each call
    std::optional<bool> is_log;
    bool stacks_all_threads = false;     // or else, if no threads are chosen, the one that marks the frames
    std::optional<bool> stacks_outside;  // the time outside zones; none to show it for one or two threads
    PlotZoom zoom;
  };

  /// `choice` is the user's choice of scope, and `resolved` is what that comes to now.
  void update(QueryTracker& tracker, const ScopeChoice& choice, const Scope& resolved, std::optional<NameId> function,
              const Timeline& timeline);

  /// The chart's size in pixels, and the monitor's scale. Only a large change makes the queries run again.
  void resize(float width, float height, float scale);

  /// What is plotted: the chosen function, or a span, lock wait or state that was selected after it.
  [[nodiscard]] std::optional<NameId> name() const { return name_; }
  /// Drops a selected span as the subject. The function is chosen through AnalysisModels.
  void forget_selected_name() { selected_name_.reset(); }
  [[nodiscard]] bool is_sampled() const { return scope_.event != 0; }
  [[nodiscard]] bool has_frames() const { return frames_ != kNoSeries; }
  /// The range of time that can be zoomed into.
  [[nodiscard]] Range whole_time() const { return whole_time_; }

  // Each is null until it has been computed.
  [[nodiscard]] const PlotGrid* grid() const { return grid_ ? &*grid_ : nullptr; }
  [[nodiscard]] const FrameStacks* stacks() const { return stacks_ ? &*stacks_ : nullptr; }
  [[nodiscard]] const PlotSelection* selection() const { return selection_ ? &*selection_ : nullptr; }
  [[nodiscard]] bool shows_band(const StackBand& band) const;
  [[nodiscard]] ValueAxis stack_axis() const;

  /// Selects the points in a box, or none.
  void select(std::optional<PlotBox> box);
  [[nodiscard]] const std::optional<PlotBox>& box() const { return box_; }

  /// The point that is pointed at, with its details once a later update has looked them up.
  DetailedPoint point_at(const PlotPoint& point);

  /// Selects a call or a frame in the timeline, and zooms to it.
  void go_to(const PlotPoint& point, Timeline& timeline) const;
  void go_to(const TimeSlice& slice, Timeline& timeline) const;

  [[nodiscard]] bool has_track() const { return track_title_.has_value(); }
  /// Adds the present plot to the timeline, or removes it.
  void flip_track(Timeline& timeline);
  /// Why the track could not be added; usually empty. Safe to print.
  [[nodiscard]] const std::string& track_error() const { return track_error_; }

  /// The names of `functions` that contain `search`, in their order.
  const std::vector<NameId>& matching_names(const FlatTable& functions, const Dictionary& dictionary, bool refreshes);

  Options options;
  SortedTable selected_points;
  std::string search;

 private:
  /// All that the queries depend on, apart from the scope and the snapshot.
  struct Inputs {
    std::optional<NameId> name;
    bool prefers_spans = false;
    bool shows_sums = false;
    SeriesIndex frames = kNoSeries;
    PlotZoom zoom;
    std::optional<bool> is_log;
    bool prefers_frame_thread = false;
    uint32_t columns = 0;
    uint32_t rows = 0;

    [[nodiscard]] Slicing slicing_for(Range time) const;
    [[nodiscard]] PlotSubject subject_for(Range time) const;
    bool operator==(const Inputs&) const = default;
  };

  void follow_subject(std::optional<NameId> function, const Timeline& timeline, const Dictionary& dictionary);
  void follow_scope(const ScopeChoice& choice, const Scope& resolved, const Snapshot& snapshot);
  void follow_inputs(const ScopeChoice& choice);
  void update_stacks(QueryTracker& tracker);
  void update_grid(QueryTracker& tracker);
  void update_points(QueryTracker& tracker);
  void update_track(QueryTracker& tracker, const ScopeChoice& choice, const Timeline& timeline);

  std::optional<NameId> name_;
  std::optional<NameId> function_;
  std::optional<FoundZone> selected_zone_;
  std::optional<NameId> selected_name_;  // of a zone that is no function
  bool has_selected_span_ = false;

  Scope scope_;
  Range whole_time_;
  SeriesIndex frames_ = kNoSeries;
  float width_ = 1000;  // before the monitor's scale
  float height_ = 150;
  float scale_ = 1;
  Inputs inputs_;
  uint64_t inputs_version_ = 0;

  std::optional<PlotGrid> grid_;
  std::optional<FrameStacks> stacks_;
  std::optional<PlotBox> box_;
  PlotSubject box_subject_;
  uint64_t box_version_ = 0;
  std::optional<PlotSelection> selection_;
  std::optional<DetailedPoint> pointed_;
  uint64_t pointed_version_ = 0;

  std::optional<PlotDefinition> track_;
  std::string searched_inspectors_;  // the text in which `track_title_` was looked up
  std::optional<std::string> track_title_;
  std::string track_error_;
  std::vector<NameId> matching_names_;

  AsyncQuery<PlotGrid> grid_query_;
  AsyncQuery<FrameStacks> stacks_query_;
  AsyncQuery<PlotSelection> selection_query_;
  AsyncQuery<DetailedPoint> pointed_query_;
};

}  // namespace kymo::viewer
