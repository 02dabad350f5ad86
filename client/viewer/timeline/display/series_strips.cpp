// The strips of tracks that show a series: counters, charts, frames, messages and shares of the machine.
#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/columns/bins.hpp"
#include "client/viewer/timeline/describe/packet_text.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

uint32_t bits_of(double share) {
  return std::bit_cast<uint32_t>(static_cast<float>(share));
}

Strip strip_of(const ViewContext& view_context, const PlacedTrack& placed, StripKind kind, uint32_t color = 0) {
  const int padding = std::max(placed.padding, view_context.layout.metrics.thin_strip);
  return {placed.top + padding - view_context.scroll, placed.height - 2 * padding, kind, color};
}

/// The pixel column of `time`, clamped to the range from -1 to the view's width.
int column_of(const TimeView& view, Nanos time) {
  return static_cast<int>(std::floor(std::clamp<double>(view.x_of(time), -1, view.width())));
}

/// Makes each column's min and max include the value that it starts with, as a counter holds its value.
void hold_values(std::vector<PointBucket>& cells, double value, int end) {
  for (int column = 0; column < std::min(end, static_cast<int>(cells.size())); ++column) {
    PointBucket& cell = cells[column];
    if (std::isfinite(value)) {
      cell.min = std::min(cell.min, value);
      cell.max = std::max(cell.max, value);
    }
    if (cell.count != 0) value = cell.last;
  }
}

ChartStyle style_of(const Dictionary& dictionary, const Series& series) {
  const bool is_programs = series.kind == SeriesKind::counter && series.signal == Signal::none;
  return is_programs ? dictionary.chart_style(series.name) : ChartStyle();
}

/// A counter's value, and where it is in the view.
struct ChartVertex {
  int column = 0;  // -1 or the view's width if it is outside
  double x = 0;
  double value = 0;
};

/// Makes the min and max of the columns that the line crosses include its values at their edges.
void add_segment(std::vector<PointBucket>& cells, const ChartVertex& from, const ChartVertex& to) {
  if (!std::isfinite(from.value)) return;
  const double target = std::isfinite(to.value) ? to.value : from.value;
  for (int edge = from.column + 1; edge <= to.column; ++edge) {
    const double share = to.x > from.x ? std::clamp((edge - from.x) / (to.x - from.x), 0.0, 1.0) : 0;
    const double value = std::lerp(from.value, target, share);
    for (int column = std::max(edge - 1, 0); column <= edge && column < std::ssize(cells); ++column) {
      cells[column].min = std::min(cells[column].min, value);
      cells[column].max = std::max(cells[column].max, value);
    }
  }
}

/// Joins each value to the next with a straight line, and holds the last up to the column `end`.
void join_values(const ViewContext& view_context, const Series& series, int end, std::vector<PointBucket>& cells) {
  const TimeView& view = view_context.view;
  ChartVertex from{-1, 0, NAN};
  if (const std::optional<Point> before = point_at(view_context.reader, series, view.time_before()))
    from = {-1, view.x_of(before->time), before->value()};
  for (int column = 0; column < view.width(); ++column) {
    const PointBucket cell = cells[column];
    if (cell.count == 0) continue;
    // A bucket lacks its first value, which is worth looking up only at the end of a line that can be seen.
    double first = cell.min <= cell.max ? std::clamp(from.value, cell.min, cell.max) : NAN;
    if (cell.min < cell.max && column > from.column + 2) {
      if (const std::optional<Point> point = point_after(view_context.reader, series, cell.first_time - 1))
        first = point->value();
    }
    add_segment(cells, from, {column, view.x_of(cell.first_time), first});
    from = {column, view.x_of(cell.last_time), cell.last};
  }
  if (const std::optional<Point> after = point_after(view_context.reader, series, view.time_at(view.width()) - 1))
    return add_segment(cells, from, {view.width(), view.x_of(after->time), after->value()});
  add_segment(cells, from, {end - 1, from.x, from.value});
}

void label_frames(const ViewContext& view_context, const Series& series, const std::vector<PointBucket>& cells,
                  Nanos last_length, double tallest, const Strip& strip, std::vector<Text>& texts) {
  const Metrics& metrics = view_context.layout.metrics;
  const auto width = static_cast<int>(cells.size());
  for (int left = 0, right = 1; left < width; left = right++) {
    while (right < width && cells[right].count == 0) ++right;
    if (right - left < metrics.least_label * 5 / 2) continue;
    const Nanos length = right < width ? static_cast<Nanos>(cells[right].max) : last_length;
    const uint64_t number =
        count_points(view_context.reader, series, {kStartOfTime, view_context.view.time_at((left + right) / 2.0) + 1});
    if (number == 0 || length <= 0 || (right < width && cells[right].min == kUnknownLength)) continue;
    if (static_cast<double>(length) < view_context.view.scale() * metrics.least_label * 2) continue;  // unfinished
    const std::string name = right - left >= metrics.least_label * 5 ? fmt::format("#{}  ", format_count(number)) : "";
    // Inside the bar, or on top of one that is too low for that.
    const auto bar = static_cast<int>(std::min(static_cast<double>(length) / tallest, 1.0) * strip.height);
    const int top = std::max(strip.top + strip.height - metrics.line - (bar < metrics.line ? bar : 0), strip.top);
    texts.push_back({left + metrics.padding, right - metrics.padding / 2, top,
                     bar < metrics.line ? TextColor::scale : TextColor::normal, name + format_time(length)});
  }
}

}  // namespace

std::vector<PointBucket> counter_columns(const ViewContext& view_context, const Series& series) {
  const TimeView& view = view_context.view;
  const Nanos end = view_context.snapshot.streams[series.stream].end;
  std::vector<PointBucket> cells(view_context.bin != 0 ? static_cast<size_t>(view.width()) : 0);
  double before = NAN;
  if (view_context.bin == 0) {
    cells = point_columns(view_context.reader, series, view);
    if (!style_of(view_context.reader.dictionary(), series).has_steps) {
      join_values(view_context, series, column_of(view, end) + 1, cells);
      return cells;
    }
    if (const std::optional<Point> point = point_at(view_context.reader, series, view.time_before()))
      before = point->value();
  } else {
    const Bins bins(view, view_context.snapshot.begin, view_context.bin);
    const std::vector<double> means = bins.means(view_context.reader, series, end);
    for (size_t index = 0; index < means.size(); ++index) {
      const Nanos start = std::max(bins.start_of(index), series.total.first_time);
      const int column = column_of(view, start);
      if (column < 0) before = means[index];
      if (column >= 0 && column < view.width()) cells[column].add(start, means[index]);
    }
  }
  hold_values(cells, before, column_of(view, end) + 1);
  return cells;
}

void add_counter(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const Series& series = *view_context.snapshot.series[placed.id.series_index()];
  const std::vector<PointBucket> cells = counter_columns(view_context, series);

  PointBucket all;
  for (const PointBucket& cell : cells) all.merge(cell);
  if (all.min > all.max) return;
  // The scale starts at zero unless that would flatten the line. Halves keep the widest range of doubles finite.
  // The means of a steady counter differ in their last bits.
  constexpr double kRounding = 1e-12;
  const bool is_flat = all.max - all.min <= (view_context.bin != 0 ? kRounding * std::abs(all.max) : 0);
  const Dictionary& dictionary = view_context.reader.dictionary();
  const bool is_load = series.kind == SeriesKind::chart && dictionary.text(series.unit) == "%";
  const bool is_digital = series.signal == Signal::digital;
  // The lengths of a function's calls differ by orders of magnitude.
  const bool is_log = series.signal == Signal::plot && all.min > 0 && all.max > 50 * all.min;
  const double low =
      !is_log && all.min > 0 && (is_flat || series.kind == SeriesKind::chart || all.min < 0.85 * all.max) ? 0 : all.min;
  const double high = is_digital ? 1 : is_load ? 100 : is_flat && all.max < 0 ? 0 : all.max;
  const auto share = [&](double value) {
    if (is_log) return std::log(value / low) / std::log(high / low);
    return high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0;
  };

  const uint32_t opacity = style_of(dictionary, series).is_filled ? 0 : 255;  // see Strip::color
  const Strip strip = strip_of(view_context, placed, StripKind::chart, color_of(dictionary, series) | opacity << 24U);
  const std::span<Texel> texels = list.add_strip(strip);
  for (size_t column = 0; column < cells.size(); ++column) {
    const PointBucket& cell = cells[column];
    const bool has_value = cell.min <= cell.max;
    texels[column] = {bits_of(has_value ? share(cell.min) : -1), bits_of(has_value ? share(cell.max) : -1)};
  }
  if (is_digital || (placed.is_folded && placed.id.kind != DisplayKind::chart_family)) return;
  const Metrics& metrics = view_context.layout.metrics;
  const std::string& unit = dictionary.text(series.unit);
  if (high > low)
    list.texts.push_back({metrics.padding, list.width, strip.top - metrics.padding / 2, TextColor::scale,
                          format_value(high, unit) + (is_log ? ", log scale" : "")});
  if (low == 0 && high > low) return;
  list.texts.push_back({metrics.padding, list.width, strip.top + strip.height - metrics.line + metrics.padding / 2,
                        TextColor::scale, format_value(low, unit)});
}

void add_frames(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const Series& series = *view_context.snapshot.series[placed.id.series_index()];
  if (series.roots.empty()) return;
  const std::vector<PointBucket> cells = point_columns(view_context.reader, series, view_context.view);
  const std::optional<Point> after =
      point_after(view_context.reader, series, view_context.view.time_at(list.width) - 1);
  const Nanos last_length = after ? after->number : open_frame_length(view_context.snapshot, series);
  const int end = after ? list.width : column_of(view_context.view, series.total.last_time + last_length) + 1;

  // The open frame stays out of the scale, or a program that has stopped drawing would flatten all others.
  const double slow = slow_frame_length(series, view_context.budget);
  double tallest = std::max({slow, after ? static_cast<double>(last_length) : 0, 1.0});
  for (const PointBucket& cell : cells) tallest = std::max(tallest, cell.max);

  // A point holds the length of the frame that ends there, so the columns are filled from the right.
  const Strip strip = strip_of(view_context, placed, StripKind::frames);
  const std::span<Texel> texels = list.add_strip(strip);
  auto length = static_cast<double>(last_length);
  bool is_open = !after;
  for (int column = std::min(end, list.width) - 1; column >= 0; --column) {
    const PointBucket& cell = cells[column];
    const double longest = std::max(length, cell.max);
    texels[column] = {bits_of(std::min(longest / tallest, 1.0)),
                      (longest > 0 ? Texel::kFilled : 0) | (cell.count != 0 ? Texel::kBegins : 0) |
                          (longest > slow ? Texel::kAlert : 0) | (is_open ? Texel::kGap : 0)};
    if (cell.count == 0) continue;
    length = cell.min == kUnknownLength ? 0 : cell.max;
    is_open = false;
  }
  const double budget = view_context.budget != 0 ? static_cast<double>(view_context.budget) : slow;
  if (budget > 0)
    list.budget_lines.push_back(strip.top + strip.height - static_cast<int>(budget / tallest * strip.height));
  label_frames(view_context, series, cells, last_length, tallest, strip, list.texts);
}

void add_messages(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const Series& series = *view_context.snapshot.series[placed.id.series_index()];
  const Metrics& metrics = view_context.layout.metrics;
  const std::vector<PointBucket> cells = point_columns(view_context.reader, series, view_context.view);
  const Strip strip = strip_of(view_context, placed, StripKind::ticks);
  const std::span<Texel> texels = list.add_strip(strip);
  int next = list.width;
  for (int column = list.width - 1; column >= 0; --column) {
    const PointBucket& cell = cells[column];
    if (cell.count == 0) continue;
    const double color = cell.last > 0 ? std::min<double>(cell.last, UINT32_MAX) : 0;  // a corrupt value may be NaN
    texels[column] = {static_cast<uint32_t>(color) & 0xffffffU, Texel::kFilled};
    const int right = std::exchange(next, column) - metrics.padding;
    if (right - column < 2 * metrics.least_label) continue;
    if (const std::optional<Point> message = point_at(view_context.reader, series, cell.last_time)) {
      const std::string others = cell.count > 1 ? fmt::format("({}) ", format_count(cell.count)) : "";
      list.texts.push_back(
          {column + metrics.padding + 1, right, strip.top, TextColor::muted,
           others + (series.signal == Signal::packets ? brief_packet(message->text) : one_line(message->text))});
    }
  }
}

void add_share(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const bool is_process = placed.id.traits().is_header;
  const Snapshot& snapshot = view_context.snapshot;
  if (is_process && placed.notes.empty()) {
    // An empty strip would suggest that the process did not exist.
    if (precision_of(snapshot, placed.machine) == Precision::edges)
      list.texts.push_back({view_context.layout.metrics.padding, list.width,
                            view_context.layout.row_top(placed, 0) - view_context.scroll, TextColor::muted,
                            "Its share of the machine is not known without perf events"});
    return;
  }
  const Series& series = *snapshot.series[is_process ? placed.notes[0] : placed.id.series_index()];
  const Nanos end = std::min(snapshot.streams[series.stream].end,
                             is_process ? snapshot.processes[placed.id.process_index()].end : kEndOfTime);
  const double whole = is_process ? std::max(count_cores(snapshot, placed.machine), 1U) : 100;
  const TimeView& view = view_context.view;
  const Bins bins(view, snapshot.begin, view_context.bin != 0 ? view_context.bin : bin_for(1, view));
  const std::vector<double> means = bins.means(view_context.reader, series, end);
  const bool is_idle = !is_process && view_context.reader.dictionary().text(series.name) == kIdleName;
  const std::span<Texel> texels =
      list.add_strip(strip_of(view_context, placed, StripKind::heat, is_idle ? kIdleColor : 0));
  for (int column = std::max(column_of(view, series.total.first_time), 0);
       column <= std::min(column_of(view, end), list.width - 1); ++column) {
    const double mean =
        means[bins.index_of(std::clamp(view.time_at(column + 0.5), std::min(series.total.first_time, end), end))];
    if (!std::isnan(mean)) texels[column] = {bits_of(mean > 0 ? std::min(mean / whole, 1.0) : -1), Texel::kFilled};
  }
}

}  // namespace kymo::viewer
