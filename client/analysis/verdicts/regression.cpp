#include "client/analysis/verdicts/regression.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/analysis/verdicts/intervals.hpp"

namespace kymo::analysis {
namespace {

using MeasureKey = std::array<std::string, 3>;

/// A change matters only if it is at least this share of the whole, and a percentile only if its name is.
constexpr double kMaterialWeight = 0.01;

const char* statistic_for(Per per) {
  return per == Per::call ? "time per call" : per == Per::frame ? "time per frame" : "total";
}

MeasureKey key_of_total(const Run& run, const RegressionRequest& request, const std::string& name) {
  const char* kind = run.scope.event != 0 ? "function" : run.scope.is_gpu ? "GPU zone" : "zone";
  return {kind, name, request.metric.empty() ? statistic_for(request.per) : request.metric};
}

void add_lengths(const std::string& kind, const std::string& name, const NamedLengths& lengths, double weight,
                 const RegressionRequest& request, RunMeasures& measures) {
  for (size_t index = 0; index < lengths.percentiles.size(); ++index) {
    const double percent = request.percents[index];
    // With fewer lengths, the percentile is only the longest of them.
    if (to_double(lengths.totals.finished) * (100 - percent) >= 100 - 1e-6)
      measures.entries[{kind, name, fmt::format("p{:g}", percent)}] = {lengths.percentiles[index], "ns", weight};
  }
}

Status measure_zones(const Run& reference, const Run& run, const RegressionRequest& request,
                     const OnProgress& on_progress, RunMeasures& measures) {
  Result<Comparison> compared = compare(reference, run, request.per, part_of(on_progress, 0, 0.5), request.metric);
  if (!compared.ok()) return compared.error();
  const Comparison& comparison = measures.comparison.emplace(std::move(*compared));
  const double total = std::max(comparison.total.after.value, 1.0);
  measures.entries[{"total", "", statistic_for(request.per)}] = {
      {comparison.total.after.value}, comparison.unit, 1, true};
  std::map<NameId, std::pair<std::string, double>> names;
  for (const Difference& row : comparison.rows) {
    if (row.after.count == 0) continue;
    const double weight = row.after.value * (request.per == Per::call ? to_double(row.after.count) : 1) / total;
    measures.entries[key_of_total(run, request, row.name)] = {{row.after.value}, comparison.unit, weight, true};
    names[*row.id] = {row.name, weight};
  }
  if (request.percents.empty() || run.scope.event != 0) return {};
  Reader reader(*run.capture);
  const auto all = lengths_by_name(reader, *run.snapshot, run.scope, request.percents, part_of(on_progress, 0.5, 1));
  if (!all) return cancelled();
  for (const NamedLengths& lengths : *all) {
    if (const auto known = names.find(lengths.totals.name); known != names.end())
      add_lengths(key_of_total(run, request, "")[0], known->second.first, lengths, known->second.second, request,
                  measures);
  }
  return {};
}

/// `weight` is the share of the whole that a total had on the old side.
Outcome outcome_of(const Verdict::Change& change, double limit, std::optional<double> weight) {
  const auto matters = [&](double share) { return share > limit && (!weight || share * *weight >= kMaterialWeight); };
  if (change.low > limit && matters(change.estimate)) return Outcome::failed;
  return matters(change.high) ? Outcome::unclear : Outcome::passed;
}

/// Judges a total by its variation within the two runs, as the viewer does.
void judge_difference(const Difference& row, double weight, Verdict& verdict) {
  constexpr double kErrors = 3;
  const double ratio = row.after.value / row.before.value;
  const double margin =
      kErrors * std::hypot(row.after.error, row.before.error * (1 + verdict.limit)) / row.before.value;
  verdict.change = {ratio - 1, std::max(ratio - margin, 0.0) - 1, ratio + margin - 1};
  verdict.outcome = row.is_slower_by(verdict.limit)
                        ? Outcome::failed
                        : std::min(outcome_of(*verdict.change, verdict.limit, weight), Outcome::unclear);
}

/// The same for a mean or a percentile. A whole run can be slower than the next by chance, which it does not show
/// itself, so the interval is widened by what a busy machine does.
Verdict::Change change_within_runs(const Estimate& before, const Estimate& after) {
  const double between_runs = std::log(1.25);
  const double ratio = std::log(after.value / before.value);
  const double down = std::hypot(std::log(after.value / after.low), std::log(before.high / before.value), between_runs);
  const double up = std::hypot(std::log(after.high / after.value), std::log(before.value / before.low), between_runs);
  const auto or_any = [](double margin) { return std::isnan(margin) ? INFINITY : margin; };
  return {std::expm1(ratio), std::expm1(ratio - or_any(down)), std::expm1(ratio + or_any(up))};
}

/// The measure's value in each run. Empty unless all runs have one above 0.
std::vector<double> values_of(std::span<const RunMeasures> runs, const MeasureKey& key) {
  std::vector<double> values;
  for (const RunMeasures& run : runs) {
    const auto entry = run.entries.find(key);
    if (entry == run.entries.end() || entry->second.estimate.value <= 0) return {};
    values.push_back(entry->second.estimate.value);
  }
  return values;
}

const Difference& difference_for(const Comparison& comparison, const MeasureKey& key) {
  return key[0] == "total" ? comparison.total : *std::ranges::find(comparison.rows, key[1], &Difference::name);
}

}  // namespace

Result<RunMeasures> measure_run(const Run& reference, const Run& run, const RegressionRequest& request,
                                const OnProgress& on_progress) {
  RunMeasures measures;
  if (request.has_zones) {
    if (const Status status = measure_zones(reference, run, request, part_of(on_progress, 0, 0.8), measures);
        !status.ok())
      return status.error();
  }
  Reader reader(*run.capture);
  for (const bool is_of_spans : {true, false}) {
    if (!(is_of_spans ? request.has_spans : request.has_frames)) continue;
    const OnProgress on_rest = part_of(on_progress, 0.8, 1);
    const auto all = is_of_spans
                         ? lengths_by_name(reader, *run.snapshot, scope_for(TrackKind::spans, *run.snapshot, run.scope),
                                           request.percents, on_rest)
                         : lengths_of_frames(reader, *run.snapshot, run.scope, request.percents, on_rest);
    if (!all) return cancelled();
    for (const NamedLengths& lengths : *all) {
      const MeasureKey key{is_of_spans ? "span" : "frames", reader.dictionary().text(lengths.totals.name), "mean"};
      measures.entries[key] = {lengths.mean, "ns"};
      add_lengths(key[0], key[1], lengths, 1, request, measures);
    }
  }
  return measures;
}

Verdicts judge_runs(std::span<const RunMeasures> before, std::span<const RunMeasures> after,
                    const RegressionRequest& request, bool is_paired) {
  struct Candidate {
    const MeasureKey* key;
    std::vector<double> before;
    std::vector<double> after;
  };
  std::vector<Candidate> candidates;
  for (const auto& [key, entry] : before[0].entries) {
    Candidate each{&key, values_of(before, key), values_of(after, key)};
    if (each.before.empty() || each.after.empty()) continue;
    const double growth = std::max(geometric_mean(each.after) / geometric_mean(each.before), 1.0);
    if (std::max(entry.weight * (entry.is_total ? growth : 1), after[0].entries.at(key).weight) >= kMaterialWeight)
      candidates.push_back(std::move(each));
  }

  // Each further statistic, and each further look at the runs so far, is another chance of a false alarm.
  const double confidence = 1 - 0.05 / to_double(is_paired ? 5 : std::clamp<size_t>(candidates.size(), 1, 5));
  const bool is_single = before.size() == 1 && after.size() == 1;
  Verdicts verdicts;
  verdicts.method =
      is_single ? "one run on each side, judged by the variation within them"
      : is_paired
          ? fmt::format("{} runs of each in turns, {:.3g} % confidence", before.size(), 100 * confidence)
          : fmt::format("{} old and {} new runs, {:.3g} % confidence", before.size(), after.size(), 100 * confidence);
  for (const Candidate& each : candidates) {
    const MeasureKey& key = *each.key;
    const RunMeasures::Entry& entry = before[0].entries.at(key);
    Verdict& verdict = verdicts.rows.emplace_back(Verdict{key[0],
                                                          key[1],
                                                          key[2],
                                                          entry.unit,
                                                          geometric_mean(each.before),
                                                          geometric_mean(each.after),
                                                          {},
                                                          request.limit});
    verdict.is_total = entry.is_total;
    if (is_single && entry.is_total) {
      judge_difference(difference_for(*after[0].comparison, key), entry.weight, verdict);
      continue;
    }
    verdict.change = is_single   ? change_within_runs(entry.estimate, after[0].entries.at(key).estimate)
                     : is_paired ? change_in_pairs(each.before, each.after, confidence)
                                 : change_between(each.before, each.after, confidence);
    verdict.outcome =
        outcome_of(*verdict.change, request.limit, entry.is_total ? std::optional(entry.weight) : std::nullopt);
  }
  verdicts.sort();
  return verdicts;
}

}  // namespace kymo::analysis
