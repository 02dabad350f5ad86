// Hit testing: finds the item at a point of the plot, and the box that an item covers.
#pragma once

#include "client/analysis/calls/function_details.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// Something in the timeline that can be pointed at. It stays good in later snapshots.
struct TimelineItem {
  TrackId track;
  std::optional<FoundZone> zone;
  // With `zone`, `time` may be the time that was pointed at. Otherwise the item is the point of `series` that holds at
  // `time`, or for frames, the frame that is under way then.
  SeriesIndex series{0};
  Nanos time = 0;
  Nanos blur = 0;            // messages this close to `time` are part of the item
  std::optional<Range> bin;  // or else, a piece of a heat strip
  /// Or else, an interval of a schedule or a core, on the track `stretch_track`.
  std::optional<FoundZone> stretch;
  TrackIndex stretch_track = kNoTrack;
  uint32_t core = 0;                 // or else, a core's number in the legend
  bool is_unobserved = false;        // `bin` is an interval in which the thread's state is unknown
  std::optional<TrackId> picked_in;  // the worker's row or the row of lock waits that showed `zone`
};

/// The item at that point of the plot, or very near it.
std::optional<TimelineItem> pick(const ViewContext& view_context, double x, int y);

/// The time at that point, or that of the nearest edge of a zone or frame there, if one is within a few pixels.
Nanos snapped_time(const ViewContext& view_context, double x, int y);

/// The zone that is drawn for an item that has one. For a task's zone, that is its copy on the worker that ran it,
/// unless the task's own row shows and the item was not picked on the worker.
Call drawn_call_of(const ViewContext& view_context, const TimelineItem& item);
/// The track in which the item is drawn, or null.
const PlacedTrack* track_drawing(const ViewContext& view_context, const TimelineItem& item);

struct Box {
  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;
};

/// Where the item is in the plot, if it is there. `span` is its time.
std::optional<Box> box_of(const ViewContext& view_context, const TimelineItem& item, Range span);

}  // namespace kymo::viewer
