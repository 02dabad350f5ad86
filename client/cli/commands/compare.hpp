// What the parts of `kymo compare` share.
#pragma once

#include "client/analysis/verdicts/regression.hpp"
#include "client/cli/query.hpp"

namespace kymo::cli {

RegressionRequest request_for(const CompareOptions& options);
/// The options that open one run of a side.
QueryOptions options_for_run(const CompareOptions& options, const std::string& file, bool is_old);

/// Fails for an incomplete capture. Totals that lack part of the run could hide a slowdown, or report a false one.
Status check_whole(const Query& query, const std::string& file);
/// Fails if so much of the run is unknown that it could hide a regression, or make one up.
Status check_known(const Coverage& coverage, const std::string& file);
/// Fails if there is nothing of what the options ask to judge.
Status check_judged(const Verdicts& verdicts, const CompareOptions& options);

/// For several runs on a side, for `--run`, and for spans or frames alone.
int compare_runs(const CompareOptions& options);

}  // namespace kymo::cli
