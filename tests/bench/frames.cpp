// Benchmarks the time to draw a timeline frame at each zoom level, with a cold and a warm cache.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/picture.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

constexpr int kFramesPerZoom = 2 * kRounds + 1;

struct Costs {
  Samples cold;  // with nothing in Kymo's cache: reading and decoding are in the frame
  Samples warm;
};

/// Draws `span` nanoseconds, or the whole capture if it is shorter, at a position that depends on `round`.
void measure_frame(Picture& picture, const std::string& path, Nanos span, int round, Costs& costs) {
  const std::shared_ptr<Capture> capture = test::must_open(path);
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  span = std::min(span, snapshot->end - snapshot->begin);
  const Nanos from = snapshot->begin + (snapshot->end - snapshot->begin - span) / (kFramesPerZoom + 1) * (round + 1);

  Timeline timeline(*capture, nullptr, false);
  // The short capture may have ended before the first reading of the charts, and the pictures must be alike.
  timeline.edit_tracks().shows_data = false;
  picture.prepare(timeline);
  capture->cache.clear();
  for (Samples* samples : {&costs.cold, &costs.warm}) {
    const Nanos start = now();
    timeline.show({from, from + span}, 0);
    picture.draw(timeline);
    samples->values.push_back(static_cast<double>(now() - start));
    if (span > 100 * kMillisecond && timeline.scene().list.strips.size() < 3)
      throw std::runtime_error("the picture is empty");
  }
}

}  // namespace

void measure_frames(const Captures& captures, Results& results) {
  Picture picture;
  Costs warm_up;
  measure_frame(picture, captures.few, kSecond, 0, warm_up);

  Results::figure("ms a frame at 1920x1080, by the time in view",
                  fmt::format("cached: 1 M, {0}     not cached: 1 M, {0}", captures.size));
  double worst_warm = 0;
  double worst_cold = 0;
  const std::shared_ptr<const Snapshot> longest = test::must_open(captures.many)->snapshot();
  // Steps of two meet every phase of the index's levels, which are sixteen apart.
  int step = 0;
  for (Nanos span = longest->end - longest->begin; span > 50; span /= 2, ++step) {
    Costs few;
    Costs many;
    for (int round = 0; round < kFramesPerZoom; ++round) {
      measure_frame(picture, captures.few, span, round, few);
      measure_frame(picture, captures.many, span, round, many);
    }
    worst_warm = std::max(worst_warm, many.warm.median() / few.warm.median());
    worst_cold = std::max(worst_cold, many.cold.median() / few.cold.median());
    if (step > 9 && step % 4 != 0) continue;
    Results::figure("  " + format_time(span),
                    fmt::format("{:11.2f} {:6.2f} {:19.2f} {:6.2f}", few.warm.median() / kMillisecond,
                                many.warm.median() / kMillisecond, few.cold.median() / kMillisecond,
                                many.cold.median() / kMillisecond));
  }
  results.goal(fmt::format("{} over 1 M at the worst of {} zooms, cached", captures.size, step), worst_warm, 2,
               "times");
  results.goal("  not cached", worst_cold, 2, "times");
}

}  // namespace kymo::bench
