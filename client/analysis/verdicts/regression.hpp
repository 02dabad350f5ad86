// Judges whether new runs are slower than old ones: in each name's total, in the means of spans and frames, and in the
// percentiles that are asked for.
//
// A statistic is slower if its whole confidence interval is over the limit, and not slower if all of it is under the
// limit or too small to matter. Otherwise it is too noisy to tell.
#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/analysis/verdicts/lengths.hpp"
#include "client/analysis/verdicts/verdict.hpp"

namespace kymo::analysis {

struct RegressionRequest {
  Per per = Per::total;
  std::string metric;  // as for `compare`
  std::vector<double> percents;
  bool has_zones = true;  // or samples
  bool has_spans = true;
  bool has_frames = true;
  double limit = 0;  // 0.1 for 10 %
};

/// What is judged of one run.
struct RunMeasures {
  struct Entry {
    Estimate estimate;
    std::string unit;
    double weight = 1;  // the share of the run's total that the name has
    bool is_total = false;
  };
  /// By the kind, the name and the statistic of a Verdict.
  std::map<std::array<std::string, 3>, Entry> entries;
  /// With the reference as its old side. None if no zones are judged.
  std::optional<Comparison> comparison;
};

/// `reference` is the first old run. It gives the names, and per call, the amount of work.
Result<RunMeasures> measure_run(const Run& reference, const Run& run, const RegressionRequest& request,
                                const OnProgress& on_progress = {});

/// Each side needs a run. With one on each side, only the variation within those is known. With `is_paired`, the runs
/// were made in turns, and are judged again after each pair.
Verdicts judge_runs(std::span<const RunMeasures> before, std::span<const RunMeasures> after,
                    const RegressionRequest& request, bool is_paired = false);

}  // namespace kymo::analysis
