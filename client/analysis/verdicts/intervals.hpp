// Confidence intervals for the ratio of two sides' values, from several runs on each. A machine's noise multiplies
// times, so the intervals are Student's t on the logarithms, and the values are geometric means.
#pragma once

#include <span>

#include "client/analysis/verdicts/verdict.hpp"

namespace kymo::analysis {

/// The t for which the interval from -t to t has the probability `confidence`.
double student_t(double confidence, unsigned degrees_of_freedom);

/// All values here must be positive.
double geometric_mean(std::span<const double> values);

/// For runs that were made at different times, by Welch's test. The sides need three runs between them.
Verdict::Change change_between(std::span<const double> before, std::span<const double> after, double confidence);

/// For two or more pairs of runs, each made one after the other, so that slow drifts cancel.
Verdict::Change change_in_pairs(std::span<const double> before, std::span<const double> after, double confidence);

}  // namespace kymo::analysis
