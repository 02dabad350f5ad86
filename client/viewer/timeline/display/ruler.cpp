#include "client/viewer/timeline/display/ruler.hpp"

#include <cmath>

#include "client/analysis/units.hpp"

namespace kymo::viewer {
namespace {

struct Steps {
  Nanos major;
  Nanos minor;
};

Steps steps_for(double least) {
  constexpr Nanos kLongest = 1'000'000'000 * kSecond;
  for (Nanos power = 1; power < kLongest; power *= 10) {
    if (static_cast<double>(power) >= least) return {power, std::max<Nanos>(power / 5, 1)};
    if (static_cast<double>(2 * power) >= least) return {2 * power, std::max<Nanos>(power / 2, 1)};
    if (static_cast<double>(5 * power) >= least) return {5 * power, power};
  }
  return {kLongest, kLongest};
}

}  // namespace

std::vector<Tick> make_ticks(const TimeView& view, Nanos zero, int spacing) {
  const Steps steps = steps_for(view.scale() * spacing);
  const Range range = view.range();
  std::vector<Tick> ticks;
  // The first is left of the plot, where the end of its label may still show.
  for (Nanos time = std::max<Nanos>(range.from - zero, 0) / steps.major * steps.major; time < range.to - zero;
       time += steps.minor) {
    ticks.push_back({static_cast<int>(std::floor(view.x_of(zero + time))),
                     time % steps.major == 0 ? format_moment(time, steps.major) : ""});
    if (range.to - zero - time <= steps.minor) break;
  }
  return ticks;
}

}  // namespace kymo::viewer
