#include "client/analysis/attributes/attribute_reports.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/scan/leaf_zones.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

std::vector<double> with_percentiles(std::vector<double> before, const GroupRow& row,
                                     std::initializer_list<double> after) {
  add_percentile_cells(row.percentiles, before);
  before.insert(before.end(), after);
  return before;
}

}  // namespace

std::string title_of_group(const GroupRow& row) {
  std::string title = row.is_rest ? "(other values)" : "";
  for (const Value& value : row.values) title += (&value != row.values.data() ? ", " : "") + spelling_of(value);
  return title;
}

std::string title_of_keys(std::span<const Key> keys) {
  std::string title;
  for (const Key& key : keys) title += (title.empty() ? "" : ", ") + printable(key.spelling());
  return title;
}

Table table_of(const GroupTable& groups, const GroupRequest& request, const Snapshot& snapshot, const Scope& scope,
               const Dictionary& dictionary) {
  using Form = Column::Form;
  Table table;
  double weight = 0;
  if (scope.event != 0) {
    const std::string& unit = dictionary.text(first_metric(snapshot, scope).unit);
    table.columns = {{"Weight", "Of the group's samples", unit == "ns" ? Form::time : Form::amount, 0, unit},
                     {"%", "Of the weight of all groups", Form::share},
                     {"Samples", "Their number", Form::count}};
    for (const GroupRow& row : groups.rows) weight += to_double(row.inclusive);
  } else if (request.measured) {
    table.columns = {{"Sum", "Of the attribute's values", Form::amount},
                     {"Count", "Its numeric values", Form::count},
                     {"Min", "The least value", Form::amount, 1},
                     {"Mean", "Of the values", Form::amount, 2}};
    add_percentile_columns(Form::amount, table);
    table.columns.push_back({"Max", "The greatest value", Form::amount, 1});
  } else {
    table.columns = {{"Total", "While a zone of the group is open; recursion counts once"},
                     {"Self", "While one is on top of a stack", Form::time, 4},
                     {"Count", "Zones in the group", Form::count},
                     {"Mean", "Of the finished zones", Form::time, 2}};
    add_percentile_columns(Form::time, table);
    table.columns.push_back({"Max", "The longest finished zone", Form::time, 1});
    table.columns.push_back(
        {"No length", "Zones that are unfinished, or whose CPU time is partly unknown", Form::count, 3});
    if (scope.state) table.columns.push_back({"Unknown", "Wall time whose scheduling was not observed"});
  }

  for (const GroupRow& row : groups.rows) {
    const std::string name = printable(dictionary.text(row.name));
    TableRow& cells = table.rows.emplace_back(TableRow{request.keys.empty() ? name : printable(title_of_group(row))});
    if (!request.keys.empty()) cells.note = name;
    if (row.name != 0) cells.name = row.name;
    cells.stays_last = row.is_rest;
    const auto length = [&](Nanos time) { return row.finished != 0 ? to_double(time) : NAN; };
    const GroupRow::Numbers& numbers = row.numbers;
    if (scope.event != 0) {
      cells.values = {to_double(row.inclusive), to_double(row.inclusive) / weight, to_double(row.finished)};
    } else if (request.measured) {
      cells.values = with_percentiles({to_double(numbers.sum), to_double(numbers.count), numbers.min,
                                       to_double(numbers.sum) / to_double(numbers.count)},
                                      row, {numbers.max});
    } else {
      cells.values = with_percentiles(
          {to_double(row.inclusive), to_double(row.self), to_double(row.count()), length(mean_of(row))}, row,
          {length(row.max), to_double(row.count() - row.finished)});
      if (scope.state) cells.values.push_back(to_double(row.unknown));
    }
  }
  return table;
}

std::vector<std::string> warnings_about(const GroupTable& groups, const GroupRequest& request) {
  std::vector<std::string> warnings;
  if (groups.has_rest)
    warnings.push_back(
        fmt::format("'{}' has too many values: the first {} have rows, and the rest are added up in (other values)",
                    title_of_keys(request.keys), format_count(GroupTable::kMostRows)));
  if (groups.has_cut_details) warnings.emplace_back(kCutDetailsWarning);
  return warnings;
}

const char* name_of(Distinction::Kind kind) {
  constexpr const char* kNames[] = {"attribute", "thread", "callee", "wait"};
  return kNames[static_cast<size_t>(kind)];
}

Table table_of(const Outliers& outliers) {
  using Form = Column::Form;
  Table table{
      {{"Sets apart", "The difference of the two shares, or that of the two times as a share of a call", Form::share},
       {"These", "The share of these calls that have it", Form::share},
       {"Others", "The share of the other calls that have it", Form::share},
       {"Time in these", "In one of these calls, on average; for a callee, its self time"},
       {"Time in others", "In one of the other calls, on average"}}};
  for (const Distinction& each : outliers.distinctions) {
    std::vector<double> values{each.score, each.chosen, each.others, NAN, NAN};
    if (each.is_of_time()) values = {each.score, NAN, NAN, each.chosen, each.others};
    table.rows.push_back({printable(each.title), std::move(values), each.name, name_of(each.kind)});
  }
  return table;
}

std::string describe(const Outliers& outliers, std::string_view function) {
  const std::string all =
      count_of(outliers.chosen.count + outliers.others.count, "finished call") + " of " + printable(function);
  if (outliers.chosen.count == 0)
    return "None of the " + all + " is chosen. Conditions must hold for the call itself, and not for a zone in it.";
  if (outliers.others.count == 0) return "No others are left to compare the " + all + " with.";
  const std::string these = outliers.shortest
                                ? fmt::format("The slowest {} of {}, from {} up,", format_count(outliers.chosen.count),
                                              all, format_time(*outliers.shortest))
                                : fmt::format("The chosen {} of {}", format_count(outliers.chosen.count), all);
  return fmt::format("{} take {} on average, and the others {}.{}", these,
                     format_time(std::llround(outliers.chosen.mean)), format_time(std::llround(outliers.others.mean)),
                     outliers.distinctions.empty() ? " Nothing that was recorded sets them apart." : "");
}

}  // namespace kymo::analysis
