// `kymo outliers`: what sets the slowest calls of a zone apart from the others.
#include "client/analysis/attributes/attribute_reports.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/stats.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json/attributes.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

int print_outliers(const OutliersOptions& options, Query& query) {
  Result<NameId> name = options.spans ? find_span(query, options.name) : query.find_function(options.name);
  if (!name.ok()) return query.fail(name.error());
  Reader reader(*query.capture);
  OutlierRequest request{*name, options.slowest_share};
  if (!options.chosen.empty()) request.chosen = {.conditions = options.chosen};
  if (const Status status = check_keys(reader, *query.snapshot, options.chosen, options.spans); !status.ok())
    return query.fail(status.error());
  Outliers outliers = *find_outliers(reader, *query.snapshot, query.scope, request, show_progress());
  shorten(outliers.distinctions, options.top.value_or(options.json || options.csv ? SIZE_MAX : 2 * kUsualTop));
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  Warnings cautions;
  if (!outliers.wide_keys.empty()) cautions.push_back("too many values to try each: " + list_names(outliers.wide_keys));
  const Warnings warnings = query.warn(cautions);
  if (options.csv) return print_csv(table_of(outliers), {"what", "kind"});
  if (options.json) {
    print_outliers_json(query, *name, outliers, warnings);
    return 0;
  }
  std::puts(describe(outliers, options.name).c_str());
  if (outliers.distinctions.empty()) return 0;
  std::puts("");
  print_table(table_of(outliers), "what");
  return 0;
}

}  // namespace

int run_outliers(const OutliersOptions& options) {
  return with_query(
      options, [&](Query& query) { return print_outliers(options, query); }, ScopeTracks::zones);
}

}  // namespace kymo::cli
