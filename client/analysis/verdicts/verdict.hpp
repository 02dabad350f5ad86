// What a gate in CI finds, when it compares runs or holds them to a budget.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::analysis {

/// From best to worst.
enum class Outcome : uint8_t { passed, unclear, failed };

/// The verdict on one statistic of one thing.
struct Verdict {
  struct Change {
    double estimate = 0;  // 0.1 for 10 % more
    // Its confidence interval, whose upper end may be infinite.
    double low = 0;
    double high = 0;
  };

  std::string kind;       // "zone", "span", "frames" and so on
  std::string name;       // not yet safe to print; may be empty
  std::string statistic;  // "total", "mean", "p99"
  std::string unit;
  std::optional<double> before;
  std::optional<double> after;
  std::optional<Change> change;
  double limit = 0;  // on the change, or in a budget, on the value
  Outcome outcome = Outcome::passed;
  std::string reason;     // why it is unclear, if not for noise
  bool is_total = false;  // of a row of a Comparison

  /// "p99 of zone request", safe to print.
  [[nodiscard]] std::string title() const;
  /// The title with the numbers, as a clause.
  [[nodiscard]] std::string describe() const;
};

struct Verdicts {
  std::vector<Verdict> rows;  // the worst first
  bool is_budget = false;
  std::string method;  // "5 runs on each side, 99 % confidence"

  [[nodiscard]] Outcome outcome() const;
  /// "slower", "not slower" or "too noisy to tell", or the same for a budget.
  [[nodiscard]] const char* words_for(Outcome outcome) const;
  void sort();

  /// The rows as text that is safe to print. The first row has the headings, and the first column the titles.
  [[nodiscard]] std::vector<std::vector<std::string>> cells() const;
};

}  // namespace kymo::analysis
