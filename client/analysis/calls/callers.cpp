#include "client/analysis/calls/callers.hpp"

#include <map>

#include "client/analysis/calls/reshaper.hpp"

namespace kymo::analysis {
namespace {

using CallerRows = std::map<NameId, CallerRow>;

void attribute(const Dictionary& dictionary, const PathTable& table, const std::vector<NameId>& names, Callers& result,
               CallerRows& callers, CallerRows& callees) {
  const auto name_at = [&](uint32_t row) { return row != 0 ? names[row] : CallerRow::kRoot; };
  const auto caller_row_in = [&](CallerRows& caller_rows, NameId name) {
    return &caller_rows.try_emplace(name, CallerRow{name, 0, std::vector<int64_t>(result.metrics.size())})
                .first->second;
  };
  // For each path row: the caller of the function's innermost occurrence on that path, and the callee through which the
  // path leaves that occurrence.
  std::vector<std::pair<CallerRow*, CallerRow*>> ends(table.rows.size());
  for (uint32_t index = 1; index < table.rows.size(); ++index) {
    const PathRow& row = table.rows[index];
    ends[index] = ends[row.parent];
    if (name_at(row.parent) == result.function.name)
      (ends[index].second = caller_row_in(callees, name_at(index)))->count += row.count();
    if (name_at(index) != result.function.name) continue;
    ends[index] = {caller_row_in(callers, name_at(row.parent)), &result.function};
    ends[index].first->count += row.count();
    result.function.count += row.count();
  }
  const std::vector<int64_t> unknown = self_unknown_times(table);
  for (size_t index = 1; index < ends.size(); ++index) {
    if (ends[index].first == nullptr) continue;
    add_to(ends[index].first->unknown, unknown[index]);
    if (ends[index].second != &result.function) add_to(ends[index].second->unknown, unknown[index]);
    add_to(result.function.unknown, unknown[index]);
  }
  for (size_t metric = 0; metric < result.metrics.size(); ++metric) {
    const std::vector<int64_t> self = self_values(dictionary, table, result.metrics[metric].name);
    for (size_t index = 1; index < ends.size(); ++index) {
      if (ends[index].first == nullptr) continue;
      add_to(ends[index].first->attributed[metric], self[index]);
      add_to(ends[index].second->attributed[metric], self[index]);
    }
  }
}

std::vector<CallerRow> listed(CallerRows& caller_rows, const Dictionary& dictionary) {
  std::vector<CallerRow> list;
  for (auto& [name, caller_row] : caller_rows) {
    const bool has_part = std::any_of(caller_row.attributed.begin(), caller_row.attributed.end(),
                                      [](int64_t value) { return value != 0; });
    if (caller_row.count != 0 || has_part) list.push_back(std::move(caller_row));
  }
  std::sort(list.begin(), list.end(), [&](const CallerRow& left, const CallerRow& right) {
    if (left.attributed[0] != right.attributed[0]) return left.attributed[0] > right.attributed[0];
    return dictionary.text(left.name) < dictionary.text(right.name);
  });
  return list;
}

}  // namespace

std::optional<Callers> callers_of(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId function,
                                  const OnProgress& on_progress) {
  constexpr double kFlatShare = 0.2;
  const std::optional<FlatTable> flat =
      flat_table(reader, snapshot, scope, Grouping::name, part_of(on_progress, 0, kFlatShare));
  if (!flat) return std::nullopt;
  Callers result{flat->metrics, flat->totals, {function, 0, std::vector<int64_t>(flat->metrics.size())}};
  result.has_unknown = flat->has_unknown;
  result.totals[0] -= flat->idle_time;
  CallerRows callers;
  CallerRows callees;
  const auto add = [&](TrackIndex, const PathTable& table, const std::vector<NameId>& names) {
    attribute(reader.dictionary(), table, names, result, callers, callees);
  };
  if (!visit_reshaped_paths(reader, snapshot, scope, part_of(on_progress, kFlatShare, 1), add)) return std::nullopt;

  for (const FlatRow& row : flat->rows) {
    std::vector<MetricValues> own{{row.self, row.inclusive}};
    own.insert(own.end(), row.amounts.begin(), row.amounts.end());
    if (row.name == function) result.function.own = own;
    for (CallerRows* caller_rows : {&callers, &callees}) {
      if (const auto found = caller_rows->find(row.name); found != caller_rows->end()) found->second.own = own;
    }
  }
  result.function.own.resize(result.metrics.size());
  if (scope.event != 0 && result.metrics.size() > 1) {
    result.function.count = static_cast<uint64_t>(result.function.own[1].inclusive);
    for (CallerRows* caller_rows : {&callers, &callees}) {
      for (auto& [name, caller_row] : *caller_rows) caller_row.count = static_cast<uint64_t>(caller_row.attributed[1]);
    }
  }
  result.callers = listed(callers, reader.dictionary());
  result.callees = listed(callees, reader.dictionary());
  return result;
}

}  // namespace kymo::analysis
