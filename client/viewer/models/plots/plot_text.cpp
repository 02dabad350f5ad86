#include "client/viewer/models/plots/plot_text.hpp"

#include <cmath>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

const char* noun_of_points(const PlotSubject& subject, bool is_sampled) {
  if (!subject.sums) return is_sampled ? "run" : "call";
  return subject.sums->frames != kNoSeries ? "frame" : "interval";
}

std::string caption_of_grid(const PlotGrid& grid, bool is_sampled) {
  std::string text = count_of(grid.count, noun_of_points(grid.subject, is_sampled));
  if (!grid.subject.sums && is_sampled) text += " of samples";
  if (grid.subject.sums && grid.subject.sums->frames == kNoSeries)
    text += " of " + format_moment(grid.subject.sums->interval, grid.subject.sums->interval);
  if (grid.unknown != 0) text += " · " + format_count(grid.unknown) + " unknown";
  if (grid.off_axis != 0) text += " · " + format_count(grid.off_axis) + " off the axis";
  return text + " · total " + format_value(to_double(grid.total), grid.unit);
}

std::string caption_of_stacks(const FrameStacks& stacks) {
  uint64_t slices = 0;
  for (const StackColumn& column : stacks.columns) slices += column.slices;
  const std::string what = stacks.unit == "ns" ? "Self time" : "Self weight";
  if (stacks.slicing.frames == kNoSeries)
    return what + " per " + format_moment(stacks.slicing.interval, stacks.slicing.interval);
  return what + " in " + count_of(slices, "frame") +
         (slices > stacks.columns.size() ? " · the slowest at each pixel" : "");
}

std::string title_of_slice(const TimeSlice& slice, const Snapshot& snapshot) {
  if (slice.frame != 0) return "Frame #" + format_count(slice.frame);
  return format_time(slice.span.to - slice.span.from) + " from " + format_time(slice.span.from - snapshot.begin);
}

std::string title_of_band(const StackBand& band, const Dictionary& dictionary) {
  switch (band.kind) {
    case StackBand::Kind::name: return one_line(dictionary.text(band.name));
    case StackBand::Kind::other: return "other";
    case StackBand::Kind::outside: return "outside zones";
    default: return "not observed";
  }
}

std::vector<Fact> facts_of_point(const DetailedPoint& detailed, std::string_view unit, const Snapshot& snapshot,
                                 const Dictionary& dictionary) {
  const PlotPoint& point = detailed.point;
  const Nanos length = point.span.to - point.span.from;
  std::vector<Fact> list;
  if (point.is_call()) {
    if (point.value != length) list.push_back({"Counted", format_time(point.value)});
    list.push_back({"Duration", format_time(length)});
  } else {
    list.push_back({"Sum", format_value(to_double(point.value), unit)});
    list.push_back({point.frame != 0 ? "Frame's duration" : "Interval", format_time(length)});
  }
  list.push_back({"Start", format_time(point.span.from - snapshot.begin)});
  if (detailed.frame != 0) list.push_back({"Frame", "#" + format_count(detailed.frame)});
  if (detailed.caller) list.push_back({"Caller", one_line(dictionary.text(*detailed.caller))});
  if (point.is_call() && point.track < snapshot.tracks.size()) {
    const Track& track = *snapshot.tracks[point.track];
    if (const char* noun = track.traits().track_noun) list.push_back({noun, one_line(name_of(track))});
  }
  return list;
}

std::vector<Fact> facts_of_column(const StackColumn& column, const Snapshot& snapshot) {
  if (column.slowest.frame == 0) return {};
  const Range span = column.slowest.span;
  std::vector<Fact> list{{"Duration", format_time(span.to - span.from)},
                         {"Start", format_time(span.from - snapshot.begin)}};
  if (column.slices > 1) {
    list.push_back({"Slowest of", count_of(column.slices, "frame")});
    list.push_back({"Their mean", format_time(column.slices_time / static_cast<Nanos>(column.slices))});
  }
  return list;
}

Table table_of_points(const PlotSelection& selection, const std::string& unit, const Snapshot& snapshot,
                      const Dictionary& dictionary) {
  const std::vector<DetailedPoint>& points = selection.greatest;
  const bool has_calls = !points.empty() && points[0].point.is_call();
  const bool has_frames =
      has_calls && std::any_of(points.begin(), points.end(), [](const DetailedPoint& each) { return each.frame != 0; });
  Table table{{{has_calls ? "Duration" : "Sum", "As it is plotted"},
               {"Start", "From the capture's start", Column::Form::time, 1}}};
  if (unit != "ns") {
    table.columns[0].form = Column::Form::amount;
    table.columns[0].unit = unit;
  }
  if (has_frames) table.columns.push_back({"Frame", "The frame in which it began", Column::Form::id, 2});
  for (const DetailedPoint& each : points) {
    const PlotPoint& point = each.point;
    TableRow& row = table.rows.emplace_back();
    row.values = {to_double(point.value), to_double(point.span.from - snapshot.begin)};
    if (has_frames) row.values.push_back(each.frame != 0 ? to_double(each.frame) : NAN);
    row.title = !has_calls    ? title_of_slice({point.span, point.frame}, snapshot)
                : each.caller ? one_line(dictionary.text(*each.caller))
                              : one_line(name_of(*snapshot.tracks[point.track]));
  }
  return table;
}

}  // namespace kymo::viewer
