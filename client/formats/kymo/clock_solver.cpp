#include "client/formats/kymo/clock_solver.hpp"

#include <map>
#include <optional>

#include "client/formats/kymo/clock_rates.hpp"

namespace kymo::formats {
namespace {

/// Sums along paths can overflow 64 bits, since one clock may count from 1970 and another from its boot.
__extension__ using PathLength = __int128;
constexpr PathLength kNoPath = PathLength{1} << 100U;

/// For each pair of clocks, the shortest time that a message took from the first to the second. The first clock's
/// offset cannot exceed the second's by more than that.
using Quickest = std::map<std::pair<uint32_t, uint32_t>, PathLength>;

Quickest quickest_of(std::span<const Passage> passages, const std::vector<ClockMove>& moves) {
  Quickest quickest;
  for (const Passage& each : passages) {
    const PathLength length = PathLength{moves[each.to](each.arrived)} - moves[each.from](each.sent);
    PathLength& least = quickest.try_emplace({each.from, each.to}, length).first->second;
    least = std::min(least, length);
  }
  return quickest;
}

/// Whether offsets exist with which no message runs backwards by more than `slack`. This is Bellman and Ford's search
/// for a negative cycle.
bool has_offsets(const Quickest& quickest, size_t clocks, Nanos slack) {
  std::vector<PathLength> lengths(clocks);
  for (size_t round = 0; round < clocks; ++round) {
    bool has_changed = false;
    for (const auto& [ends, length] : quickest) {
      const PathLength through = lengths[ends.first] + length + slack;
      has_changed |= through < lengths[ends.second];
      lengths[ends.second] = std::min(lengths[ends.second], through);
    }
    if (!has_changed) return true;
  }
  return false;
}

/// Returns kEndOfTime if a second is not enough.
Nanos least_slack(const Quickest& quickest, size_t clocks) {
  if (has_offsets(quickest, clocks, 0)) return 0;
  if (!has_offsets(quickest, clocks, kSecond)) return kEndOfTime;
  Nanos too_little = 0;
  Nanos enough = kSecond;
  while (enough - too_little > 1) {
    const Nanos middle = (too_little + enough) / 2;
    (has_offsets(quickest, clocks, middle) ? enough : too_little) = middle;
  }
  return enough;
}

/// Gives the clocks their offsets one by one. With all shortest paths known, any offset within a clock's range leaves
/// room for the clocks after it.
class OffsetChooser {
 public:
  OffsetChooser(const Quickest& quickest, size_t clocks, Nanos slack)
      : paths_(clocks, std::vector(clocks, kNoPath)), offsets_(clocks) {
    for (const auto& [ends, length] : quickest) paths_[ends.first][ends.second] = length + slack;
    for (size_t via = 0; via < clocks; ++via) {
      for (std::vector<PathLength>& from : paths_) {
        for (size_t to = 0; from[via] != kNoPath && to < clocks; ++to) {
          if (paths_[via][to] != kNoPath) from[to] = std::min(from[to], from[via] + paths_[via][to]);
        }
      }
    }
  }

  /// Places the clock as near to its own times as it can be, and then all that messages tie to it both ways.
  void place_around(size_t anchor, std::span<const ClockFreedom> freedoms) {
    if (offsets_[anchor]) return;
    place(anchor, 0);
    for (size_t clock = 0; clock < offsets_.size(); ++clock) {
      if (offsets_[clock] || !is_tied(anchor, clock)) continue;
      const PathLength middle = *offsets_[anchor] + (paths_[clock][anchor] - paths_[anchor][clock]) / 2;
      place(clock, freedoms[clock] == ClockFreedom::middle ? middle : 0);
    }
  }

  [[nodiscard]] Nanos offset_of(size_t clock) const { return narrowed(*offsets_[clock]); }

  [[nodiscard]] Nanos error_of(size_t clock, size_t anchor) const {
    if (!is_tied(anchor, clock)) return kUnknownClockError;
    const PathLength offset = *offsets_[clock] - *offsets_[anchor];
    return narrowed(std::max(paths_[clock][anchor] - offset, paths_[anchor][clock] + offset));
  }

 private:
  static Nanos narrowed(PathLength length) {
    return static_cast<Nanos>(std::clamp<PathLength>(length, -kLatestTime, kLatestTime));
  }

  [[nodiscard]] bool is_tied(size_t one, size_t other) const {
    return paths_[one][other] != kNoPath && paths_[other][one] != kNoPath;
  }

  void place(size_t clock, PathLength offset) {
    for (size_t other = 0; other < offsets_.size(); ++other) {
      if (offsets_[other])
        offset = std::clamp(offset, *offsets_[other] - paths_[other][clock], *offsets_[other] + paths_[clock][other]);
    }
    offsets_[clock] = offset;
  }

  std::vector<std::vector<PathLength>> paths_;
  std::vector<std::optional<PathLength>> offsets_;
};

}  // namespace

ClockSolution solve_clocks(std::span<const ClockFreedom> freedoms, std::span<const Passage> passages) {
  const size_t count = freedoms.size();
  // The fixed clocks act as one.
  const auto fixed = static_cast<uint32_t>(std::ranges::find(freedoms, ClockFreedom::fixed) - freedoms.begin());
  std::vector<Passage> between;
  between.reserve(passages.size());
  for (Passage each : passages) {
    for (uint32_t* end : {&each.from, &each.to}) *end = freedoms[*end] == ClockFreedom::fixed ? fixed : *end;
    if (each.from != each.to) between.push_back(each);
  }
  ClockSolution solution{std::vector<SolvedClock>(count)};
  if (between.empty()) return solution;

  std::vector<ClockMove> moves(count);
  Nanos slack = least_slack(quickest_of(between, moves), count);
  for (const RateEvidence evidence : {RateEvidence::clear, RateEvidence::any}) {
    std::vector<ClockMove> rates = estimate_rates(count, fixed, between, evidence);
    const Nanos new_slack = least_slack(quickest_of(between, rates), count);
    const bool may_move_all = std::ranges::count(freedoms, ClockFreedom::least) == 0;
    if (new_slack == 0 && (slack != 0 || may_move_all)) std::tie(moves, slack) = std::pair(std::move(rates), 0);
    if (slack == 0) break;
  }
  solution.fits = slack == 0;
  if (slack == kEndOfTime) return solution;

  OffsetChooser chooser(quickest_of(between, moves), count, slack);
  chooser.place_around(fixed, freedoms);
  for (size_t clock = 0; clock < count; ++clock) chooser.place_around(clock, freedoms);
  for (size_t clock = 0; clock < count; ++clock) {
    if (freedoms[clock] == ClockFreedom::fixed) continue;
    moves[clock].shift = chooser.offset_of(clock);
    solution.clocks[clock] = {moves[clock], solution.fits ? chooser.error_of(clock, fixed) : kUnknownClockError};
  }
  return solution;
}

}  // namespace kymo::formats
