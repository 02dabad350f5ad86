// A budget file: absolute limits on a capture, one on each line. docs/gates.md describes its form.
#pragma once

#include "client/analysis/calls/comparison.hpp"
#include "client/analysis/verdicts/verdict.hpp"

namespace kymo::analysis {

struct BudgetLine {
  enum class Subject : uint8_t { zone, span, gpu, frames, memory, counter };
  enum class Statistic : uint8_t { percentile, mean, max, total, count, over, peak, leaks };

  std::string place;  // "file:3:6", of its name
  Subject subject = Subject::zone;
  std::optional<std::string> name;  // frames and memory without one mean all
  Statistic statistic = Statistic::max;
  std::string statistic_text;
  double percent = 0;
  Nanos threshold = 0;  // of `over`
  double limit = 0;
  std::string unit;  // of the limit: "ns", "bytes", "%" or none
  std::vector<Condition> where;
};

/// `title` names the file in errors, which give the line and the column.
Result<std::vector<BudgetLine>> parse_budget(std::string_view contents, const std::string& title);

/// Fails if a line names something that the capture does not have. The verdicts are in the order of the lines.
Result<Verdicts> check_budget(std::span<const BudgetLine> budget, const Run& run, const OnProgress& on_progress = {});

/// The word for each BudgetLine::Subject.
constexpr std::array<std::string_view, 6> kBudgetSubjects{"zone", "span", "gpu", "frames", "memory", "counter"};

}  // namespace kymo::analysis
