#include "client/analysis/zones/distribution.hpp"

#include <cmath>
#include <numeric>

#include "client/analysis/zones/percentiles.hpp"

namespace kymo::analysis {
namespace {

std::vector<Distribution::Bar> bars_of(const LogCells& cells, Nanos min, Nanos max) {
  constexpr size_t kBars = 48;
  std::vector<Distribution::Bar> bars;
  const double least = std::max(static_cast<double>(min), 1.0);
  const size_t end = cells.cell_of(static_cast<uint64_t>(max)) + 1;
  size_t first = cells.cell_of(static_cast<uint64_t>(min));
  for (size_t bar = 1; bar <= kBars; ++bar) {
    const double edge =
        least * std::pow(std::max(static_cast<double>(max) / least, 1.0), static_cast<double>(bar) / kBars);
    const size_t next = bar == kBars ? end : std::min(cells.cell_of(static_cast<uint64_t>(edge)), end);
    if (next <= first) continue;
    const std::span<const uint64_t> counts = cells.counts().subspan(first - cells.first(), next - first);
    bars.push_back({static_cast<Nanos>(cells.start_of(first)), static_cast<Nanos>(cells.start_of(next)),
                    std::accumulate(counts.begin(), counts.end(), uint64_t{0})});
    first = next;
  }
  return bars;
}

}  // namespace

std::optional<Distribution> distribution_of(const Lengths& lengths, size_t most_kept) {
  constexpr unsigned kLeadingBits = 12;
  Distribution result{.min = kEndOfTime};
  LogCells cells(kLeadingBits);
  Percentiles percentiles(kLeadingBits);
  __uint128_t sum = 0;
  const auto take = [&](Nanos length) {
    if (++result.count > most_kept) percentiles.stop_keeping();
    cells.add(static_cast<uint64_t>(length));
    percentiles.add(static_cast<uint64_t>(length));
    sum += static_cast<uint64_t>(length);
    result.min = std::min(result.min, length);
    result.max = std::max(result.max, length);
  };
  if (!lengths(0, take)) return std::nullopt;
  if (result.count == 0) return Distribution();
  result.mean = static_cast<Nanos>((sum + result.count / 2) / result.count);
  result.histogram = bars_of(cells, result.min, result.max);

  std::vector<uint64_t> ranks;
  ranks.reserve(std::size(Distribution::kPercentiles));
  for (const uint64_t thousandths : Distribution::kPercentiles)
    ranks.push_back(rank_of_percentile(static_cast<double>(thousandths) / 10, result.count));
  for (int pass = 1; percentiles.finish_pass(ranks), !percentiles.is_done(); ++pass) {
    if (!lengths(pass, [&](Nanos length) { percentiles.add(static_cast<uint64_t>(length)); })) return std::nullopt;
  }
  for (size_t index = 0; index < ranks.size(); ++index)
    result.percentiles[index] = static_cast<Nanos>(percentiles.value(index));
  return result;
}

}  // namespace kymo::analysis
