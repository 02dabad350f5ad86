// Functions that each add the strips of one kind of track to a display list.
#pragma once

#include <optional>

#include "client/viewer/timeline/columns/columns.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// A thread's state and core in each column. Both spans are empty if the thread has no schedule.
class ScheduleColumns {
 public:
  ScheduleColumns() = default;
  ScheduleColumns(const ViewContext& view_context, const PlacedTrack& placed);
  ScheduleColumns(const ScheduleColumns&) = delete;
  ScheduleColumns& operator=(const ScheduleColumns&) = delete;

  /// The X-Ray colour of a zone in that column.
  [[nodiscard]] uint32_t color_at(const Dictionary& dictionary, size_t column) const;

  /// The core that the thread mostly ran on in that column. None if it ran for less than a quarter of its time there.
  [[nodiscard]] std::optional<uint32_t> core_at(const Dictionary& dictionary, size_t column) const;

  /// Whether the schedule tells when its thread or task ran.
  [[nodiscard]] bool has_states() const { return schedule != nullptr && schedule->precision == Precision::exact; }
  /// Whether a zone that takes `busy` of that column is known to have spent most of that off the core.
  [[nodiscard]] bool is_off_core(size_t column, float busy) const {
    return states[column].busy >= 0.9F && 2 * cores[column].busy < busy;
  }

  const Track* schedule = nullptr;
  bool is_loaded = true;  // otherwise, an empty column may only be waiting for the loader
  std::span<const ZoneColumn> states;
  std::span<const ZoneColumn> cores;

 private:
  std::vector<ZoneColumn> cells_;
};

/// The schedule of the track's thread or task, or kNoTrack.
TrackIndex schedule_of(const Snapshot& snapshot, const Track& track);

void add_zones(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
               DisplayList& list);
void add_compact_zones(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                       DisplayList& list);
/// The waits and holds of these rows of locks in one row. In each column a wait goes before a hold, and that before
/// idling.
std::vector<ZoneColumn> lock_columns(const ViewContext& view_context, std::span<const TrackIndex> locks);
/// 2 for a wait, 1 for a hold, and 0 for idling.
int urgency_of_lock_zone(const Dictionary& dictionary, LabelId label);
void add_lock_waits(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
/// A folded pool: how many of its threads were busy, as a share of as many as could be.
void add_pool(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
/// The thin band above a thread's zones.
void add_states(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                DisplayList& list);
/// Hatches the part of a thread's life in which its state was not observed.
void add_unknown_time(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                      DisplayList& list);
/// Hatches the parts of a GPU's track that were not timed, or that are yet to come.
void add_unknown_gpu_time(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
/// The columns from `left` up to `right` in which the thread was switched in or out, as lines. None if they would hide
/// the zones.
std::vector<SwitchLine> switch_lines(const ScheduleColumns& columns, int left, int right, int top, int bottom);
/// The ticks for interrupts, and if the user wants them, the lines for those and for context switches.
void add_switches(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                  DisplayList& list);
/// A collapsed thread under X-Ray.
void add_thread_cores(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                      DisplayList& list);
/// A collapsed thread: how much of each bin it was running, or failing that in zones.
void add_heat(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
void add_function(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
/// A thread's overhead, gaps, problems and migrations, over its zones.
void add_notes(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
void add_frames(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
void add_messages(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
/// The counter as it was set, or as if it were set to each bin's mean at the bin's start. Each column's least and
/// greatest value include the one that it starts with: the last that was set, or for a counter without steps, that
/// on the line between two.
std::vector<PointBucket> counter_columns(const ViewContext& view_context, const Series& series);
void add_counter(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
/// The part of the machine that a process, [idle] or [kernel] had.
void add_share(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
void add_core(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
/// A folded machine shows how busy its threads are, and an unfolded one says what it has.
void add_machine(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
void add_system(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);
void add_legend(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);

/// The width of one core in the legend.
double legend_step(const ViewContext& view_context, uint32_t cores);
/// The columns that the track's notes of that kind touch. It is empty if there are none.
std::vector<bool> note_columns(const ViewContext& view_context, const PlacedTrack& placed, SeriesKind kind);

}  // namespace kymo::viewer
