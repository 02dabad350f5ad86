// Flows, releases and wake-ups in the plot, and a zone's critical path.
#pragma once

#include "client/analysis/waits/critical_path.hpp"
#include "client/viewer/timeline/describe/description.hpp"

namespace kymo::viewer {

/// An arrow in the plot's pixels, clipped to a little beyond the plot's sides.
struct Arrow {
  float from_x = 0;
  float from_y = 0;
  float to_x = 0;
  float to_y = 0;
  CausalLink::Kind kind = CausalLink::Kind::flow;
  bool is_strong = false;              // of the selection or the path
  std::optional<CausalLink> crossing;  // its link, if that leads to another machine
};

struct Arrows {
  /// Where more of one kind are in view, they would hide the zones, and only the strong ones are drawn.
  static constexpr size_t kMaxPerKind = 80;

  std::vector<Arrow> all;
  std::vector<Box> path;
  std::vector<SwitchLine> switches;  // within the selection
};

Arrows make_arrows(const ViewContext& view_context, const std::optional<TimelineItem>& selection,
                   std::span<const PathStep> path);

/// The link of the nearest arrow between machines that passes within `reach` pixels of the point, or null.
const CausalLink* crossing_at(const Arrows& arrows, double x, double y, double reach);

/// The context switches within a selected zone, which is drawn in `box`.
std::vector<SwitchLine> switches_in(const ViewContext& view_context, const TimelineItem& item, const Box& box);

/// The zone, sampled function or state of a schedule that the item is, if any. An interval of a core stands for the
/// running state of its thread.
std::optional<Call> call_of(const Snapshot& snapshot, const Dictionary& dictionary,
                            const std::optional<TimelineItem>& item);

/// The zone or state at one end of a causal link, as an item to select.
std::optional<TimelineItem> item_at(Reader& reader, const Snapshot& snapshot, const CausalLink& link, LinkEnd end);

/// Adds to `result` the first few arrows that arrive in the zone, and the first few that leave it.
void add_arrow_targets(Reader& reader, const Snapshot& snapshot, const Call& call, Description& result);

}  // namespace kymo::viewer
