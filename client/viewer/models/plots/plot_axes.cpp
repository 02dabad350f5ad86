#include "client/viewer/models/plots/plot_axes.hpp"

#include <cmath>

#include "client/analysis/units.hpp"

namespace kymo::viewer {
namespace {

std::string axis_label(int64_t value, int64_t step, std::string_view unit) {
  if (unit == "ns") return format_moment(value, step);
  return unit == "bytes" ? format_bytes(to_double(value)) : format_compact(to_double(value));
}

float distance_along(float position, float from, float to) {
  return std::max({from - position, position - to, 0.0F});
}

/// Chooses among bars, as `cell_near` describes.
template <typename Bar>
const Bar* bar_near(const PlotAxes& axes, const std::vector<Bar>& bars, float x, float reach, const auto& span_of,
                    const auto& height_of) {
  const Bar* best = nullptr;
  std::pair<bool, int64_t> best_rank;
  for (const Bar& bar : bars) {
    const float left = axes.x_of(span_of(bar).from);
    const float right = axes.x_of(span_of(bar).to);
    const float distance = distance_along(x, left, right);
    const std::pair<bool, int64_t> rank(distance == 0 && right - left >= reach, height_of(bar));
    if (distance > reach / 2 || (best != nullptr && rank <= best_rank)) continue;
    best = &bar;
    best_rank = rank;
  }
  return best;
}

}  // namespace

float PlotAxes::x_of(Nanos moment) const {
  const double x = to_double(moment - time.from) / to_double(std::max<Nanos>(time.to - time.from, 1)) * area.width();
  return area.left + static_cast<float>(std::clamp<double>(x, -1, area.width() + 1));
}

float PlotAxes::y_of(double value) const {
  return area.bottom -
         static_cast<float>(std::clamp<double>(values.share_of(value) * area.height(), -1, area.height() + 1));
}

Nanos PlotAxes::time_at(float x) const {
  return time.from +
         std::llround(std::clamp((x - area.left) / area.width(), 0.0F, 1.0F) * to_double(time.to - time.from));
}

double PlotAxes::value_at(float y) const {
  return values.value_at(std::clamp((area.bottom - y) / area.height(), 0.0F, 1.0F));
}

PlotBox PlotAxes::box_of(const Area& pixels) const {
  const Nanos from = std::min(time_at(pixels.left), time.to - 1);
  const bool has_zero = pixels.bottom >= area.bottom && values.low <= 1;
  return {{from, std::max(time_at(pixels.right), from + 1)},
          {has_zero ? 0 : std::llround(value_at(pixels.bottom)), std::llround(value_at(pixels.top))}};
}

Area PlotAxes::area_of(const PlotBox& box) const {
  return {x_of(box.time.from), y_of(to_double(box.values.most)), x_of(box.time.to), y_of(to_double(box.values.least))};
}

std::vector<AxisTick> value_ticks(const PlotAxes& axes, float spacing, std::string_view unit) {
  const ValueAxis& axis = axes.values;
  std::vector<AxisTick> ticks;
  const auto add = [&](int64_t value, int64_t step) {
    const float y = axes.y_of(to_double(value));
    if (to_double(value) >= axis.low && (ticks.empty() || ticks.back().position - y >= spacing * 0.6F))
      ticks.push_back({y, axis_label(value, step, unit)});
  };
  const double high = std::min(axis.high, 1e18);
  if (axis.is_log && high >= 10 * axis.low) {
    const bool has_room = axes.area.height() / std::log10(high / axis.low) >= 2 * spacing;
    for (double power = 1; power <= high; power *= 10) {
      for (const double factor : {1, 2, 5}) {
        const int64_t value = std::llround(factor * power);
        if (factor * power <= high && (factor == 1 || has_room)) add(value, value);
      }
    }
    return ticks;
  }
  const int64_t step = round_step((axis.high - axis.low) * spacing / std::max(axes.area.height(), 1.0F));
  for (auto value = static_cast<int64_t>(std::min(axis.low, high)) / step * step; to_double(value) <= high;
       value += step)
    add(value, step);
  return ticks;
}

std::vector<AxisTick> time_ticks(const PlotAxes& axes, float spacing, Nanos zero) {
  const Nanos step = round_step(to_double(axes.time.to - axes.time.from) * spacing / std::max(axes.area.width(), 1.0F));
  std::vector<AxisTick> ticks;
  for (Nanos time = (axes.time.from - zero + step - 1) / step * step; time < axes.time.to - zero; time += step)
    ticks.push_back({axes.x_of(zero + time), format_moment(time, step)});
  return ticks;
}

PlotForm form_of(const PlotGrid& grid) {
  constexpr uint64_t kMostShapes = 4000;
  if (grid.count > kMostShapes) return PlotForm::heat_map;
  return grid.subject.sums ? PlotForm::bars : PlotForm::dots;
}

Area area_of_cell(const PlotAxes& axes, const PlotGrid& grid, const PlotCell& cell) {
  const auto edge = [](float length, uint32_t index, uint32_t count) {
    return std::floor(length * static_cast<float>(index) / static_cast<float>(count));
  };
  const Area& area = axes.area;
  const float left = area.left + edge(area.width(), cell.column, grid.columns);
  const float bottom = area.bottom - edge(area.height(), cell.row, grid.rows);
  return {left, std::min(area.bottom - edge(area.height(), cell.row + 1, grid.rows), bottom - 1),
          std::max(area.left + edge(area.width(), cell.column + 1, grid.columns), left + 1), bottom};
}

Area area_of_bar(const PlotAxes& axes, Range span, double from, double to) {
  constexpr float kLeastWithGap = 5;
  const float left = std::clamp(std::floor(axes.x_of(span.from)), axes.area.left, axes.area.right - 1);
  const float right =
      std::floor(axes.x_of(span.to)) - (axes.x_of(span.to) - axes.x_of(span.from) >= kLeastWithGap ? 1.0F : 0);
  return {left, std::round(axes.y_of(to)), std::max(right, left + 1), std::round(axes.y_of(from))};
}

std::vector<size_t> stacking_order(const FrameStacks& stacks) {
  std::vector<size_t> order;
  for (size_t index = 0; index < stacks.bands.size(); ++index) {
    const StackBand::Kind kind = stacks.bands[index].kind;
    order.insert(kind == StackBand::Kind::name || kind == StackBand::Kind::other ? order.begin() : order.end(), index);
  }
  return order;
}

const PlotCell* cell_near(const PlotAxes& axes, const PlotGrid& grid, PixelPoint pointer, float reach) {
  if (form_of(grid) == PlotForm::bars) {
    return bar_near(
        axes, grid.cells, pointer.x, reach, [](const PlotCell& cell) { return cell.greatest.span; },
        [](const PlotCell& cell) { return cell.greatest.value; });
  }
  const auto column_at = [&](float x) { return column_in(grid.time, grid.columns, axes.time_at(x)); };
  const uint32_t first = column_at(pointer.x - reach);
  const uint32_t last = column_at(pointer.x + reach);
  const PlotCell* best = nullptr;
  auto cell = std::partition_point(grid.cells.begin(), grid.cells.end(),
                                   [&](const PlotCell& each) { return each.column < first; });
  for (; cell != grid.cells.end() && cell->column <= last; ++cell) {
    const Area area = area_of_cell(axes, grid, *cell);
    const float distance = std::hypot(distance_along(pointer.x + 0.5F, area.left, area.right),
                                      distance_along(pointer.y + 0.5F, area.top, area.bottom));
    if (distance >= reach) continue;
    best = &*cell;
    reach = distance;
  }
  return best;
}

const StackColumn* column_near(const PlotAxes& axes, const FrameStacks& stacks, float x, float reach) {
  return bar_near(
      axes, stacks.columns, x, reach, [](const StackColumn& column) { return column.span; },
      [](const StackColumn& column) { return column.slowest.span.to - column.slowest.span.from; });
}

}  // namespace kymo::viewer
