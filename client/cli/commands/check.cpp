// `kymo check`: holds a capture to the limits in a budget file.
#include "client/analysis/verdicts/budget.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/verdicts.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"

namespace kymo::cli {

int run_check(const CheckOptions& options) {
  const Result<std::string> contents = read_small_file(options.budget);
  if (!contents.ok()) return fail(contents.error());
  const Result<std::vector<BudgetLine>> budget = parse_budget(*contents, options.budget);
  if (!budget.ok()) return fail(budget.error());
  const auto check = [&](const Query& query) {
    const Result<Verdicts> verdicts = check_budget(*budget, query, show_progress());
    if (!verdicts.ok()) return query.fail(verdicts.error());
    if (query.needs_rebuilding()) return kRetryAfterRebuild;
    Warnings cautions;
    for (size_t index = 0; index < budget->size(); ++index) {
      const BudgetLine& line = (*budget)[index];
      const bool is_sum =
          line.statistic == BudgetLine::Statistic::count || line.statistic == BudgetLine::Statistic::total;
      if (is_sum && !line.where.empty() && verdicts->rows[index].after == 0)
        cautions.push_back(line.place + ": nothing meets " + printable(spelling_of(line.where)));
    }
    const Warnings warnings = query.warn(cautions);
    if (options.json) print_verdicts_json(*verdicts, warnings);
    if (!options.json && !options.verdicts.takes_output()) print_verdicts(*verdicts);
    const Status status = write_verdicts(*verdicts, options.verdicts, {options.file, options.budget});
    return status.ok() ? status_for(*verdicts, options.verdicts) : fail(status.error());
  };
  return with_query(options, check, ScopeTracks::zones);
}

}  // namespace kymo::cli
