#include "client/analysis/verdicts/lengths.hpp"

#include "client/analysis/units.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/analysis/zones/percentiles.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {
namespace {

constexpr double kStandardErrors = 2;

/// How far the number of lengths below the true percentile may be from its rank. That number is binomial.
uint64_t rank_margin(double percent, uint64_t count) {
  return static_cast<uint64_t>(
      std::ceil(kStandardErrors * std::sqrt(to_double(count) * percent * (100 - percent)) / 100));
}

/// Three for each percentile: its own, and those of its interval's ends.
std::vector<uint64_t> ranks_with_margins(std::span<const double> percents, uint64_t count) {
  std::vector<uint64_t> ranks;
  for (const double percent : percents) {
    const uint64_t rank = rank_of_percentile(percent, count);
    const uint64_t margin = rank_margin(percent, count);
    ranks.insert(ranks.end(), {rank, rank - std::min(margin, rank - 1), std::min(rank + margin, count)});
  }
  return ranks;
}

NamedLengths with_estimates(const NameRow& totals, std::span<const double> percents, std::span<const double> values) {
  const uint64_t count = totals.finished;
  if (count == 0) return {totals};
  const double mean = to_double(totals.sum) / to_double(count);
  const double margin =
      count > 1 ? kStandardErrors * to_double(deviation_of(totals)) / std::sqrt(to_double(count - 1)) : INFINITY;
  NamedLengths lengths{totals, {mean, std::max(mean - margin, 0.0), mean + margin}};
  for (size_t index = 0; index < percents.size(); ++index) {
    const uint64_t rank = rank_of_percentile(percents[index], count);
    const uint64_t ranks = rank_margin(percents[index], count);
    lengths.percentiles.push_back({values[3 * index], ranks < rank ? values[3 * index + 1] : 0,
                                   rank + ranks <= count ? values[3 * index + 2] : INFINITY});
  }
  return lengths;
}

}  // namespace

std::optional<std::vector<NamedLengths>> lengths_by_name(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                         std::span<const double> percents,
                                                         const OnProgress& on_progress,
                                                         std::optional<NameId> function) {
  const GroupRequest request{.function = function,
                             .ranks = [&](uint64_t count) { return ranks_with_margins(percents, count); }};
  const std::optional<GroupTable> groups = group_table(reader, snapshot, scope, request, on_progress);
  if (!groups) return std::nullopt;
  std::vector<NamedLengths> all;
  for (const GroupRow& row : groups->rows) all.push_back(with_estimates(row, percents, row.percentiles));
  return all;
}

std::optional<std::vector<NamedLengths>> lengths_of_frames(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                           std::span<const double> percents,
                                                           const OnProgress& on_progress) {
  constexpr uint64_t kMostKept = 1'000'000;
  std::map<NameId, std::vector<SeriesIndex>> by_name;
  for (const SeriesIndex series : frame_series(snapshot)) {
    if (scope.has_process(snapshot.series[series]->process)) by_name[snapshot.series[series]->name].push_back(series);
  }
  std::vector<NamedLengths> all;
  for (const auto& [name, members] : by_name) {
    NameRow totals;
    Percentiles percentiles;
    const auto take = [&](Nanos begin, Nanos end) {
      totals.add_finished(end - begin);
      add_to(totals.inclusive, end - begin);
      percentiles.add(static_cast<uint64_t>(end - begin));
      if (totals.finished == kMostKept) percentiles.stop_keeping();
    };
    for (; !percentiles.is_done(); percentiles.finish_pass(ranks_with_margins(percents, totals.finished))) {
      totals = {name};
      for (const SeriesIndex series : members) {
        if (!visit_frames(reader, snapshot, series, scope, on_progress, take)) return std::nullopt;
      }
    }
    std::vector<double> values(3 * percents.size());
    for (size_t index = 0; index < values.size(); ++index) values[index] = to_double(percentiles.value(index));
    all.push_back(with_estimates(totals, percents, values));
  }
  return all;
}

}  // namespace kymo::analysis
