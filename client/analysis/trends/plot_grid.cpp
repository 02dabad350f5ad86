#include "client/analysis/trends/plot_grid.hpp"

#include <cmath>

namespace kymo::analysis {
namespace {

ValueAxis axis_for(Bounds bounds, const GridRequest& request, bool is_of_calls) {
  constexpr double kWideSpread = 20;
  constexpr double kHeadroom = 0.04;
  const auto least = static_cast<double>(bounds.least);
  const auto most = static_cast<double>(bounds.most);
  ValueAxis axis{.is_log = request.is_log.value_or(is_of_calls && most > kWideSpread * std::max(least, 1.0))};
  axis.low = axis.is_log ? std::max(least, 1.0) : request.values ? least : 0;
  axis.high = std::max({most, axis.low + 1, axis.low * (1 + 1e-9)});
  if (request.values) return axis;
  return {axis.is_log ? std::max(axis.value_at(-kHeadroom), 1.0) : 0, axis.value_at(1 + kHeadroom), axis.is_log};
}

class GridFiller {
 public:
  GridFiller(PlotGrid& grid, std::optional<Bounds> values)
      : grid_(grid), values_(values.value_or(Bounds())), positions_(size_t{grid.columns} * grid.rows) {}

  void add(const PlotPoint& point) {
    if (point.value == PlotPoint::kUnknown || !values_.contains(point.value)) {
      ++(point.value == PlotPoint::kUnknown ? grid_.unknown : grid_.off_axis);
      return;
    }
    const uint32_t column = column_in(grid_.time, grid_.columns, point.time);
    const double height = grid_.axis.share_of(static_cast<double>(point.value)) * grid_.rows;
    const auto row = static_cast<uint32_t>(std::clamp<double>(height, 0, grid_.rows - 1));
    uint32_t& position = positions_[size_t{column} * grid_.rows + row];
    if (position == 0) {
      grid_.cells.push_back({column, row, 0, point});
      position = static_cast<uint32_t>(grid_.cells.size());
    }
    PlotCell& cell = grid_.cells[position - 1];
    if (point.value > cell.greatest.value) cell.greatest = point;
    grid_.densest = std::max(grid_.densest, ++cell.count);
    ++grid_.count;
    add_to(grid_.total, point.value);
  }

 private:
  PlotGrid& grid_;
  Bounds values_;
  std::vector<uint32_t> positions_;  // of each cell in `grid_.cells`, plus 1
};

}  // namespace

double ValueAxis::share_of(double value) const {
  return is_log ? std::log(std::max(value, 1.0) / low) / std::log(high / low) : (value - low) / (high - low);
}

double ValueAxis::value_at(double share) const {
  return is_log ? low * std::pow(high / low, share) : low + share * (high - low);
}

uint32_t column_in(Range range, uint32_t columns, Nanos time) {
  if (time <= range.from) return 0;
  if (time >= range.to) return columns - 1;
  return static_cast<uint32_t>(static_cast<__uint128_t>(time - range.from) * columns /
                               static_cast<uint64_t>(range.to - range.from));
}

std::optional<PlotGrid> plot_grid(const PlotSource& source, const GridRequest& request, const OnProgress& on_progress) {
  std::optional<Bounds> bounds = request.values ? request.values : source.bounds_by_index(request.time);
  std::vector<PlotPoint> kept;
  bool has_all = false;
  const double first_share = bounds ? 0 : 0.5;
  if (!bounds) {
    // Zeros are drawn at the bottom of any axis, so they do not stretch a logarithmic one.
    Bounds found{INT64_MAX, 0};
    has_all = true;
    const auto note = [&](const PlotPoint& point) {
      if (point.value > 0) found = {std::min(found.least, point.value), std::max(found.most, point.value)};
      has_all = kept.size() < request.most_kept;
      if (has_all) kept.push_back(point);
    };
    if (!source.visit_plotted(request.time, part_of(on_progress, 0, first_share), note)) return std::nullopt;
    bounds = {std::min(found.least, found.most), found.most};
  }

  const ValueAxis axis = axis_for(*bounds, request, !source.subject().sums);
  PlotGrid grid{source.subject(), source.unit(), request.time, axis, request.columns, request.rows};
  GridFiller filler(grid, request.values);
  const auto add = [&](const PlotPoint& point) { filler.add(point); };
  if (has_all) std::for_each(kept.begin(), kept.end(), add);
  if (!has_all && !source.visit_plotted(request.time, part_of(on_progress, first_share, 1), add)) return std::nullopt;
  std::sort(grid.cells.begin(), grid.cells.end(), [](const PlotCell& left, const PlotCell& right) {
    return std::pair(left.column, left.row) < std::pair(right.column, right.row);
  });
  return grid;
}

}  // namespace kymo::analysis
