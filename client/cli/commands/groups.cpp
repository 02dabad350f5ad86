// `kymo stats --group-by` and `--attribute`.
#include "client/analysis/attributes/attribute_reports.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/cli/commands/stats.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json/attributes.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

void sort_groups(GroupTable& groups, size_t order, const Dictionary& dictionary) {
  if (order == StatsOptions::kUsualOrder) return;
  std::ranges::stable_sort(groups.rows, [&](const GroupRow& left, const GroupRow& right) {
    switch (static_cast<CallTree::Order>(order)) {
      case CallTree::Order::name:
        return std::tie(left.values, dictionary.text(left.name)) < std::tie(right.values, dictionary.text(right.name));
      case CallTree::Order::count: return left.count() > right.count();
      case CallTree::Order::self: return left.self > right.self;
      default: return false;
    }
  });
}

}  // namespace

int print_groups(const StatsOptions& options, Query& query, std::optional<NameId> function) {
  const bool is_of_spans = options.data == StatsData::spans;
  GroupRequest request{.function = function};
  for (const std::string& key : options.group_by) request.keys.push_back(Key::named(key));
  if (options.per_thread) request.keys.push_back({Key::Kind::thread});
  if (options.attribute) request.measured = Key::named(*options.attribute).attribute;
  if (request.measured && query.scope.event != 0)
    return query.fail({"--attribute is of zones and spans, not of samples"});

  Reader reader(*query.capture);
  std::vector<Key> keys = request.keys;
  if (request.measured) keys.push_back({Key::Kind::attribute, *request.measured});
  for (const Key& key : keys) {
    if (const Status status = check_key(reader, *query.snapshot, key, is_of_spans); !status.ok())
      return query.fail(status.error());
  }
  GroupTable groups = *group_table(reader, *query.snapshot, query.scope, request, show_progress());
  sort_groups(groups, options.order, reader.dictionary());
  shorten(groups.rows, options.top.value_or(SIZE_MAX));
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const Warnings warnings = query.warn(warnings_about(groups, request));
  const Table table = table_of(groups, request, *query.snapshot, query.scope, reader.dictionary());
  const bool has_keys = !request.keys.empty();
  if (groups.rows.empty())
    print_error(request.measured
                    ? "no value of that attribute in that part of the capture is a number"
                    : std::string("that part of the capture has no such ") + (is_of_spans ? "spans" : "zones"));
  const auto has_no_value = [](const GroupRow& row) {
    return std::ranges::count(row.values, Value()) == std::ssize(row.values) && !row.is_rest;
  };
  if (has_keys && !request.function && !groups.rows.empty() && std::ranges::all_of(groups.rows, has_no_value))
    print_error("note: these zones lack the key; with --function NAME, they take it from the zones around them");
  if (options.csv) return print_csv(table, {has_keys ? "group" : "name", has_keys ? "name" : nullptr});
  if (options.json) print_groups_json(query, groups, request, warnings);
  if (!options.json && !groups.rows.empty()) print_table(table, has_keys ? title_of_keys(request.keys) : "name");
  return 0;
}

}  // namespace kymo::cli
