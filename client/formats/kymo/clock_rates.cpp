#include "client/formats/kymo/clock_rates.hpp"

#include <array>
#include <map>
#include <optional>

namespace kymo::formats {
namespace {

/// Quartz is good to a tenth of this. A greater rate would only hide a step of a clock.
constexpr double kGreatestDrift = 1e-3;

/// The messages between two clocks, as points of their time and their apparent length. A rate tilts the points of one
/// direction up, and those of the other down. The best rate leaves the widest margin: the least round trip.
class ClockPair {
 public:
  void add(const Passage& passage) {
    const bool is_back = passage.from > passage.to;
    Direction& direction = directions_[is_back ? 1 : 0];
    const Nanos time = is_back ? passage.arrived : passage.sent;
    const Nanos ahead = (is_back ? passage.sent : passage.arrived) - time;
    // Doubles are exact enough only for differences.
    if (!origin_) origin_ = {time, ahead};
    const double sign = is_back ? -1 : 1;
    direction.points.push_back(
        {sign * static_cast<double>(time - origin_->first), sign * static_cast<double>(ahead - origin_->second)});
    direction.sum_of_times += direction.points.back().time;
  }

  [[nodiscard]] size_t fewest() const { return std::min(directions_[0].points.size(), directions_[1].points.size()); }

  /// The rate to add to the clock with the greater number, or 0.
  [[nodiscard]] double rate(RateEvidence evidence) const {
    constexpr size_t kLeastMessages = 16;
    constexpr double kLeastGain = 1.25;
    constexpr int kSteps = 40;
    if (evidence == RateEvidence::clear && fewest() < kLeastMessages) return 0;
    double low = -kGreatestDrift;
    double high = kGreatestDrift;
    for (int step = 0; step < kSteps; ++step) {
      const double middle = (low + high) / 2;
      const double slope = margin_at(middle).time;
      if (slope >= 0) low = middle;
      if (slope <= 0) high = middle;
    }
    if (low == -kGreatestDrift || high == kGreatestDrift) return 0;
    const double best = (low + high) / 2;
    const bool is_clear = margin_at(best).length > std::max(kLeastGain * margin_at(0).length,
                                                            margin_at(0).length + static_cast<double>(kMicrosecond));
    return is_clear || evidence == RateEvidence::any ? best : 0;
  }

 private:
  struct TimedLength {
    double time = 0;
    double length = 0;
  };
  struct Direction {
    std::vector<TimedLength> points;
    double sum_of_times = 0;
  };

  /// The margin, with its derivative by the rate in place of a time. If messages go only one way, the mean message
  /// stands in for the other way, so that the best rate is that of the line which lies closest under them.
  [[nodiscard]] TimedLength margin_at(double rate) const {
    TimedLength margin;
    for (size_t side = 0; side < 2; ++side) {
      const auto tilted = [&](const TimedLength& point) { return point.length + rate * point.time; };
      const Direction& other = directions_[1 - side];
      const TimedLength lowest = directions_[side].points.empty()
                                     ? TimedLength{-other.sum_of_times / static_cast<double>(other.points.size())}
                                     : *std::ranges::min_element(directions_[side].points, {}, tilted);
      margin = {margin.time + lowest.time, margin.length + tilted(lowest)};
    }
    return margin;
  }

  std::array<Direction, 2> directions_;
  std::optional<std::pair<Nanos, Nanos>> origin_;
};

}  // namespace

std::vector<ClockMove> estimate_rates(size_t clocks, uint32_t fixed, std::span<const Passage> passages,
                                      RateEvidence evidence) {
  std::vector<ClockMove> moves(clocks);
  std::map<std::pair<uint32_t, uint32_t>, ClockPair> pairs;
  for (const Passage& each : passages) {
    pairs[std::minmax(each.from, each.to)].add(each);
    moves[each.from].pivot = each.sent;
    moves[each.to].pivot = each.arrived;
  }
  // Rates spread from the fixed clock, always over the pair with the most messages both ways.
  std::vector<bool> has_rate(clocks);
  has_rate[fixed] = true;
  for (size_t known = 1; known < clocks; ++known) {
    auto best = pairs.end();
    for (auto each = pairs.begin(); each != pairs.end(); ++each) {
      const bool leads_on = has_rate[each->first.first] != has_rate[each->first.second];
      if (leads_on && (best == pairs.end() || each->second.fewest() > best->second.fewest())) best = each;
    }
    if (best == pairs.end()) {
      *std::find(has_rate.begin(), has_rate.end(), false) = true;
      continue;
    }
    const auto [first, second] = best->first;
    // The rate is by the first clock's time, which so runs `factor` times as fast as the second's.
    const double factor = 1 / (1 - best->second.rate(evidence));
    if (has_rate[first]) {
      moves[second].drift = (1 + moves[first].drift) * factor - 1;
    } else {
      moves[first].drift = (1 + moves[second].drift) / factor - 1;
    }
    has_rate[first] = has_rate[second] = true;
  }
  return moves;
}

}  // namespace kymo::formats
