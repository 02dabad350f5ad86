#include "client/viewer/timeline/focus.hpp"

#include "client/analysis/units.hpp"
#include "client/viewer/timeline/display/shared_chart.hpp"

namespace kymo::viewer {
namespace {

/// What a shared chart holds depends on the layout, which `describe_item` does not know.
std::optional<Description> describe_shared_chart(const ViewContext& view_context, const TimelineItem& item) {
  const PlacedTrack* placed = view_context.layout.find(item.track);
  if (placed == nullptr || !is_shared_chart(*placed)) return std::nullopt;
  Description result{shortened(placed->key.name), 0, {item.time, item.time}};
  for (const ChartedCounter& counter : charted_counters(view_context, *placed))
    result.facts.push_back({counter.name, value_text(view_context, counter.series, item.time)});
  result.facts.push_back({"Time", format_moment(item.time - view_context.snapshot.begin, 1)});
  return result;
}

}  // namespace

bool update_focus(const ViewContext& view_context, const std::optional<TimelineItem>& item, Detail detail,
                  std::optional<Focus>& focus) {
  std::optional<Description> description =
      !item ? std::nullopt
      : item->track.kind == DisplayKind::counter_group
          ? describe_shared_chart(view_context, *item)
          : describe_item(view_context.reader, view_context.snapshot, *item, detail);
  if (view_context.reader.misses() != 0) return false;
  focus.reset();
  if (!description) return true;
  const Range span = description->span;
  focus = {std::move(*description), box_of(view_context, *item, span)};
  return true;
}

}  // namespace kymo::viewer
