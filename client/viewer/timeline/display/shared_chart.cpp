#include "client/viewer/timeline/display/shared_chart.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "client/analysis/units.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

/// What a line or a layer covers in one column. It is empty while `low` is above `high`.
struct ValueRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  [[nodiscard]] bool is_empty() const { return low > high; }
  void merge(const ValueRange& other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
};

using ChartLayer = std::vector<ValueRange>;

/// One layer for each coloured counter, and one for all others. Stacked, a column has each counter's mean, since the
/// counters' peaks need not coincide; negative values go down from zero.
std::vector<ChartLayer> chart_layers(const ViewContext& view_context, std::span<const ChartedCounter> counters,
                                     bool is_stacked) {
  const auto width = static_cast<size_t>(view_context.view.width());
  std::vector<ChartLayer> layers(std::min(counters.size(), kMostColoredCounters + 1), ChartLayer(width));
  ChartLayer stack(width, {0, 0});
  for (size_t index = 0; index < counters.size(); ++index) {
    const std::vector<PointBucket> cells =
        counter_columns(view_context, *view_context.snapshot.series[counters[index].series]);
    ChartLayer& layer = layers[std::min(index, kMostColoredCounters)];
    for (size_t column = 0; column < width; ++column) {
      const PointBucket& cell = cells[column];
      ValueRange covered{cell.min, cell.max};
      if (is_stacked && !covered.is_empty()) {
        const double value = cell.first_time < cell.last_time ? cell.mean : cell.count != 0 ? cell.last : cell.max;
        double& edge = value < 0 ? stack[column].low : stack[column].high;
        if (!std::isfinite(edge + value)) continue;
        covered = {std::min(edge, edge + value), std::max(edge, edge + value)};
        edge += value;
      }
      layer[column].merge(covered);
    }
  }
  return layers;
}

/// Zoomed out, a counter that swings fills the room between its extremes. It is drawn first, so that it hides no other.
std::vector<size_t> drawing_order(const std::vector<ChartLayer>& layers) {
  std::vector<double> areas(layers.size());
  std::vector<size_t> order;
  for (size_t index = 0; index < layers.size(); ++index) {
    for (const ValueRange& covered : layers[index])
      areas[index] += covered.is_empty() ? 0 : covered.high / 2 - covered.low / 2;
    order.push_back(index);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t index) { return std::pair(index == kMostColoredCounters, areas[index]); });
  return order;
}

/// `chart` is the whole chart, whose height stands for `scale`. The layer's strip is only as tall as the layer, since a
/// software rasterizer pays for blank pixels too. `thickness` is that of a line.
void add_chart_layer(const ChartLayer& layer, ValueRange scale, Strip chart, int thickness, DisplayList& list) {
  ValueRange extent;
  for (const ValueRange& covered : layer) extent.merge(covered);
  if (extent.is_empty()) return;
  // Halves keep the widest range of doubles finite.
  const double span = scale.high / 2 - scale.low / 2;
  const auto rise_of = [&](double value) {
    return span > 0 ? (value / 2 - scale.low / 2) / span * (chart.height - thickness) : 0;
  };
  const auto least = static_cast<int>(std::floor(rise_of(extent.low)));
  const auto most = static_cast<int>(std::ceil(rise_of(extent.high)));
  const auto share = [&](double value) {
    return std::bit_cast<uint32_t>(static_cast<float>((rise_of(value) - least) / std::max(most - least, 1)));
  };
  const std::span<Texel> texels =
      list.add_strip({chart.top + chart.height - thickness - most, most - least + thickness, chart.kind, chart.color});
  for (size_t column = 0; column < texels.size(); ++column) {
    constexpr auto kBlank = std::bit_cast<uint32_t>(-1.0F);
    texels[column] =
        layer[column].is_empty() ? Texel{kBlank, kBlank} : Texel{share(layer[column].low), share(layer[column].high)};
  }
}

ChartLegend legend_of(const PlacedTrack& placed, std::span<const ChartedCounter> counters, int top) {
  ChartLegend legend{top};
  const size_t colored = std::min(counters.size(), kMostColoredCounters);
  for (const ChartedCounter& counter : counters.first(colored))
    legend.items.push_back({counter.color, counter.name, TrackId{DisplayKind::counter, counter.series}});
  if (counters.size() != colored) legend.items.push_back({kNoCoreColor, count_of(counters.size() - colored, "other")});
  if (placed.counters.size() != counters.size())
    legend.items.insert(legend.items.begin(),
                        {0, fmt::format("the first {} of {}:", counters.size(), format_count(placed.counters.size()))});
  return legend;
}

/// Empty unless all counters have the same.
std::string common_unit(const ViewContext& view_context, std::span<const ChartedCounter> counters) {
  const auto unit_of = [&](const ChartedCounter& counter) {
    return view_context.snapshot.series[counter.series]->unit;
  };
  const bool is_common =
      std::ranges::all_of(counters, [&](const auto& each) { return unit_of(each) == unit_of(counters[0]); });
  return is_common ? view_context.reader.dictionary().text(unit_of(counters[0])) : "";
}

}  // namespace

std::vector<ChartedCounter> charted_counters(const ViewContext& view_context, const PlacedTrack& placed) {
  std::vector<ChartedCounter> counters;
  const std::string folder = placed.key.name + "/";
  for (const SeriesIndex series :
       std::span(placed.counters).first(std::min(placed.counters.size(), kMostChartedCounters))) {
    const std::string title =
        track_title(view_context.snapshot, view_context.reader.dictionary(), {DisplayKind::counter, series});
    // The colours of names may be alike, and those of cores are chosen to differ.
    const uint32_t color =
        counters.size() < kMostColoredCounters ? color_of_core(static_cast<uint32_t>(counters.size())) : kNoCoreColor;
    counters.push_back({series, color, shortened(title.substr(title.starts_with(folder) ? folder.size() : 0))});
  }
  return counters;
}

std::string value_text(const ViewContext& view_context, SeriesIndex series, Nanos time) {
  const Series& counter = *view_context.snapshot.series[series];
  const std::optional<Point> point = point_at(view_context.reader, counter, time);
  return point ? format_value(*point, view_context.reader.dictionary().text(counter.unit)) : "no value";
}

std::vector<std::pair<uint32_t, std::string>> pinned_values(const ViewContext& view_context, const PlacedTrack& placed,
                                                            Nanos time) {
  const std::vector<ChartedCounter> counters = charted_counters(view_context, placed);
  const size_t colored = std::min(counters.size(), kMostColoredCounters);
  std::vector<std::pair<uint32_t, std::string>> values;
  for (const ChartedCounter& counter : std::span(counters).first(colored))
    values.emplace_back(counter.color, value_text(view_context, counter.series, time));
  ValueRange others;
  double sum = 0;
  for (const ChartedCounter& counter : std::span(counters).subspan(colored)) {
    const std::optional<Point> point =
        point_at(view_context.reader, *view_context.snapshot.series[counter.series], time);
    if (!point) continue;
    others.merge({point->value(), point->value()});
    sum += point->value();
  }
  if (others.is_empty()) return values;
  const std::string unit = common_unit(view_context, counters);
  values.emplace_back(kNoCoreColor, "others: " + (placed.is_stacked ? format_value(sum, unit)
                                                                    : format_value(others.low, unit) + " to " +
                                                                          format_value(others.high, unit)));
  return values;
}

void add_shared_chart(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  if (!is_shared_chart(placed)) return;
  const Metrics& metrics = view_context.layout.metrics;
  const std::vector<ChartedCounter> counters = charted_counters(view_context, placed);
  const int legend_top = placed.top + metrics.padding / 2 - view_context.scroll;
  list.chart_legends.push_back(legend_of(placed, counters, legend_top));

  const std::vector<ChartLayer> layers = chart_layers(view_context, counters, placed.is_stacked);
  ValueRange all;
  for (const ChartLayer& layer : layers) {
    for (const ValueRange& covered : layer) all.merge(covered);
  }
  if (all.is_empty()) return;
  // The scale starts at zero unless that would flatten the lines.
  const double low = all.low > 0 && (all.low == all.high || all.low < 0.85 * all.high) ? 0 : all.low;
  const int top = placed.top + metrics.padding + metrics.line - view_context.scroll;
  const int height = placed.height - 2 * metrics.padding - metrics.line;
  for (const size_t index : drawing_order(layers)) {
    const uint32_t opacity = index == kMostColoredCounters ? 60 : placed.is_stacked ? 215 : 255;
    add_chart_layer(layers[index], {low, all.high},
                    {top, height, StripKind::chart, counters[index].color | opacity << 24U}, metrics.thin_strip, list);
  }
  const std::string unit = common_unit(view_context, counters);
  list.texts.push_back(
      {metrics.padding, list.width, top - metrics.padding / 2, TextColor::scale, format_value(all.high, unit)});
  if (low != 0)
    list.texts.push_back({metrics.padding, list.width, top + height - metrics.line + metrics.padding / 2,
                          TextColor::scale, format_value(low, unit)});
}

}  // namespace kymo::viewer
