#include "client/analysis/zones/distribution.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace kymo::analysis {
namespace {

// The first pass counts lengths by their leading bits. Later ones look closer at the cells that hold a percentile.
constexpr unsigned kLeadingBits = 12;
constexpr unsigned kCloserBits = 16;
constexpr size_t kBars = 48;

unsigned shift_of(Nanos length) {
  return static_cast<unsigned>(std::max<int>(
      static_cast<int>(std::bit_width(static_cast<uint64_t>(length))) - static_cast<int>(kLeadingBits), 0));
}

size_t cell_of(Nanos length) {
  return (size_t{shift_of(length)} << (kLeadingBits - 1)) + static_cast<size_t>(length >> shift_of(length));
}

Nanos start_of(size_t cell) {
  const size_t shift = std::max<size_t>(cell >> (kLeadingBits - 1), 1) - 1;
  return static_cast<Nanos>((cell - (shift << (kLeadingBits - 1))) << shift);
}

/// A percentile that is being narrowed down: the `rank`th least length, counted from 1, among those from `from` on. It
/// is less than `from + 2^bits`.
struct Target {
  Nanos from = 0;
  unsigned bits = 0;
  uint64_t rank = 0;
};

/// Returns the cell that holds `rank`, and makes `rank` relative to that cell.
size_t locate(const std::vector<uint64_t>& cells, uint64_t& rank) {
  size_t cell = 0;
  while (cell + 1 < cells.size() && rank > cells[cell]) rank -= cells[cell++];
  return cell;
}

std::vector<Distribution::Bar> bars_of(const std::vector<uint64_t>& cells, Nanos min, Nanos max) {
  std::vector<Distribution::Bar> bars;
  const double least = std::max(static_cast<double>(min), 1.0);
  const size_t end = cell_of(max) + 1;
  size_t first = cell_of(min);
  for (size_t bar = 1; bar <= kBars; ++bar) {
    const double edge =
        least * std::pow(std::max(static_cast<double>(max) / least, 1.0), static_cast<double>(bar) / kBars);
    const size_t next = bar == kBars ? end : std::min(cell_of(static_cast<Nanos>(edge)), end);
    if (next <= first) continue;
    bars.push_back(
        {start_of(first), start_of(next), std::accumulate(cells.data() + first, cells.data() + next, uint64_t{0})});
    first = next;
  }
  return bars;
}

}  // namespace

std::optional<Distribution> distribution_of(const Lengths& lengths, size_t most_kept) {
  Distribution result{.min = kEndOfTime};
  std::vector<uint64_t> cells;
  std::vector<Nanos> kept;
  __uint128_t sum = 0;
  const auto take = [&](Nanos length) {
    const size_t cell = cell_of(length);
    if (cell >= cells.size()) cells.resize(cell + 1);
    ++cells[cell];
    sum += static_cast<uint64_t>(length);
    result.min = std::min(result.min, length);
    result.max = std::max(result.max, length);
    if (++result.count <= most_kept) kept.push_back(length);
  };
  if (!lengths(0, take)) return std::nullopt;
  if (result.count == 0) return Distribution();
  result.mean = static_cast<Nanos>((sum + result.count / 2) / result.count);
  result.histogram = bars_of(cells, result.min, result.max);

  std::array<Target, Distribution::kPercentiles.size()> targets;
  for (size_t index = 0; index < targets.size(); ++index) {
    uint64_t rank = (result.count * Distribution::kPercentiles[index] + 999) / 1000;
    const Nanos from = start_of(locate(cells, rank));
    targets[index] = {from, shift_of(from), rank};
  }
  const auto step_of = [](const Target& target) { return target.bits - std::min(target.bits, kCloserBits); };
  for (int pass = 1; std::any_of(targets.begin(), targets.end(), [](const Target& target) { return target.bits != 0; });
       ++pass) {
    std::array<std::vector<uint64_t>, targets.size()> finer_counts;
    for (size_t index = 0; index < targets.size(); ++index)
      finer_counts[index].resize(size_t{1} << (targets[index].bits - step_of(targets[index])));
    const auto count_finer = [&](Nanos length) {
      for (size_t index = 0; index < targets.size(); ++index) {
        const uint64_t cell = static_cast<uint64_t>(length - targets[index].from) >> step_of(targets[index]);
        if (length >= targets[index].from && cell < finer_counts[index].size()) ++finer_counts[index][cell];
      }
    };
    if (result.count <= most_kept) std::for_each(kept.begin(), kept.end(), count_finer);
    if (result.count > most_kept && !lengths(pass, count_finer)) return std::nullopt;
    for (size_t index = 0; index < targets.size(); ++index) {
      Target& target = targets[index];
      target.bits = step_of(target);
      target.from += static_cast<Nanos>(locate(finer_counts[index], target.rank) << target.bits);
    }
  }
  for (size_t index = 0; index < targets.size(); ++index) result.percentiles[index] = targets[index].from;
  return result;
}

}  // namespace kymo::analysis
