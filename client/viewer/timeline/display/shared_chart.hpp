// A chart of several counters, as lines or stacked, with its legend and its values.
#pragma once

#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// So many counters have a colour of their own. The others share a grey one, as their range or their sum.
constexpr size_t kMostColoredCounters = 8;
/// A chart leaves out any more than these, and says so.
constexpr size_t kMostChartedCounters = 32;

inline bool is_shared_chart(const PlacedTrack& placed) {
  return placed.id.kind == DisplayKind::counter_group && placed.is_folded;
}

struct ChartedCounter {
  SeriesIndex series{0};
  uint32_t color = 0;
  std::string name;  // without what the chart's title says
};

std::vector<ChartedCounter> charted_counters(const ViewContext& view_context, const PlacedTrack& placed);

/// The counter's value at `time`, with its unit.
std::string value_text(const ViewContext& view_context, SeriesIndex series, Nanos time);

/// What a pin shows: each line's colour and value, and then the range or the sum of the other counters.
std::vector<std::pair<uint32_t, std::string>> pinned_values(const ViewContext& view_context, const PlacedTrack& placed,
                                                            Nanos time);

/// Adds nothing for a group that is unfolded.
void add_shared_chart(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list);

}  // namespace kymo::viewer
