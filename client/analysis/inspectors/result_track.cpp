#include "client/analysis/inspectors/result_track.hpp"

#include <fmt/core.h>

#include "client/capture/index/series_indexer.hpp"
#include "client/derive/correlation_context.hpp"

namespace kymo::analysis {

Status ResultTrack::arrange() {
  std::ranges::stable_sort(entries, {}, &Entry::begin);
  if (is_counter) return {};
  std::vector<Nanos> ends;
  for (Entry& entry : entries) {
    auto lane = std::ranges::find_if(ends, [&](Nanos end) { return end <= entry.begin; });
    if (lane == ends.end() && ends.size() == kMostLanes)
      return Error{fmt::format("more than {} of the rows overlap in time", kMostLanes)};
    if (lane == ends.end()) lane = ends.insert(lane, 0);
    *lane = entry.end;
    entry.lane = static_cast<uint32_t>(lane - ends.begin());
  }
  return {};
}

std::string ResultTrack::lane_name(uint32_t lane) const {
  return lane == 0 ? name : fmt::format("{}, row {}", name, lane + 1);
}

void ResultTrack::write_intervals(CorrelationContext& context) const {
  std::vector<uint32_t> lanes;
  for (const Entry& entry : entries) {
    if (entry.lane == lanes.size())
      lanes.push_back(context.open(
          {.kind = TrackKind::state, .start = entry.begin, .name = lane_name(entry.lane), .unit = "query"}));
    context.writer.add(lanes[entry.lane], make_symbol(EventKind::begin_named), entry.begin, 0, entry.title);
    context.writer.leave(lanes[entry.lane], 0, entry.end);
  }
  context.writer.flush();
}

std::shared_ptr<const Series> ResultTrack::write_counter(Capture& capture) const {
  Series series{.signal = Signal::plot};
  series.name = series.family = capture.dictionary.add_name(name);
  SeriesIndexer indexer(capture.store.side_store(), std::move(series));
  for (const Entry& entry : entries) indexer.add({entry.begin, pack_real(entry.value), kNoTrack, true});
  return indexer.view();
}

}  // namespace kymo::analysis
