#include "client/viewer/models/plots/plot_zoom.hpp"

#include <cmath>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/units.hpp"

namespace kymo::viewer {
namespace {

/// The range of that length which starts `shift` after `from`, or the nearest that lies in `whole`.
std::optional<Range> placed_within(Range whole, Nanos from, double shift, double length) {
  if (length >= to_double(whole.to - whole.from)) return std::nullopt;
  const auto size = static_cast<Nanos>(std::llround(length));
  from = std::clamp<Nanos>(from + std::llround(shift), whole.from, whole.to - size);
  return Range{from, from + size};
}

}  // namespace

Range PlotZoom::time_within(Range whole) const {
  const Range part = clipped(time.value_or(whole), whole);
  return part.from != part.to ? part : whole;
}

void PlotZoom::zoom_time(Range whole, double share, double factor) {
  constexpr double kShortest = 100;
  const Range shown = time_within(whole);
  const double before = to_double(shown.to - shown.from);
  const double length = std::max(before / factor, kShortest);
  time = placed_within(whole, shown.from, share * (before - length), length);
}

void PlotZoom::pan_time(Range whole, double share) {
  const Range shown = time_within(whole);
  const double length = to_double(shown.to - shown.from);
  time = placed_within(whole, shown.from, std::clamp(share, -1.0, 1.0) * length, length);
}

void PlotZoom::zoom_values(const ValueAxis& shown, double factor) {
  ValueAxis axis = shown;
  if (values) axis.high = std::max(to_double(values->most), axis.low + 1);
  const int64_t least = values ? values->least : static_cast<int64_t>(shown.low > 1 ? shown.low : 0);
  const int64_t most = std::llround(std::min(axis.value_at(1 / factor), to_double(kGreatestTotal)));
  values = {least, std::max(most, least + 2)};
}

}  // namespace kymo::viewer
