#include "client/analysis/verdicts/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

std::string signed_percent(double share) {
  return std::isfinite(share) ? fmt::format("{:+.{}f} %", 100 * share, std::abs(share) < 1 ? 1 : 0) : "any";
}

std::string interval_text(const Verdict::Change& change) {
  return signed_percent(change.low) + " to " + signed_percent(change.high);
}

std::string value_text(std::optional<double> value, const std::string& unit) {
  return !value ? "-" : unit == "%" ? fmt::format("{:.3g} %", *value) : format_value(*value, unit);
}

}  // namespace

std::string Verdict::title() const {
  return kind == "total" ? "the total" : statistic + " of " + kind + (name.empty() ? "" : " " + printable(name));
}

std::string Verdict::describe() const {
  if (!reason.empty()) return title() + ": " + reason;
  if (!change)
    return fmt::format("{} is {}, with a limit of {}", title(), value_text(after, unit), value_text(limit, unit));
  return fmt::format("{} went from {} to {}, by {} ({}), with a limit of {:g} %", title(), value_text(before, unit),
                     value_text(after, unit), signed_percent(change->estimate), interval_text(*change), 100 * limit);
}

Outcome Verdicts::outcome() const {
  return rows.empty() ? Outcome::unclear : std::ranges::max(rows, {}, &Verdict::outcome).outcome;
}

const char* Verdicts::words_for(Outcome outcome) const {
  constexpr const char* kWords[][3] = {{"not slower", "too noisy to tell", "slower"},
                                       {"within budget", "unknown", "over budget"}};
  return kWords[is_budget ? 1 : 0][static_cast<size_t>(outcome)];
}

void Verdicts::sort() {
  std::ranges::stable_sort(rows, std::greater(), [](const Verdict& row) {
    return std::pair(row.outcome, row.change ? row.change->estimate : 0);
  });
}

std::vector<std::vector<std::string>> Verdicts::cells() const {
  using Cells = std::vector<std::string>;
  std::vector<Cells> all{is_budget ? Cells{"what", "value", "limit", "outcome"}
                                   : Cells{"what", "old", "new", "change", "interval", "outcome"}};
  for (const Verdict& row : rows) {
    const std::string outcome_text = words_for(row.outcome) + (row.reason.empty() ? "" : ": " + row.reason);
    if (is_budget) {
      all.push_back({row.title(), value_text(row.after, row.unit), value_text(row.limit, row.unit), outcome_text});
    } else {
      all.push_back({row.title(), value_text(row.before, row.unit), value_text(row.after, row.unit),
                     row.change ? signed_percent(row.change->estimate) : "-",
                     row.change ? interval_text(*row.change) : "-", outcome_text});
    }
  }
  return all;
}

}  // namespace kymo::analysis
