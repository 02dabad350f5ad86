#include "client/analysis/reports/report.hpp"

#include <algorithm>
#include <numeric>

#include "client/capture/model/text.hpp"

namespace kymo::analysis {

void Report::add_column(const char* key, Column column) {
  keys.push_back(key);
  table.columns.push_back(std::move(column));
}

Report::Row& Report::add_row(std::string name, std::vector<double> values, const std::string& note) {
  table.rows.push_back({printable(name), std::move(values), std::nullopt, printable(note)});
  return rows.emplace_back(Row{{{"name", std::move(name)}}});
}

void Report::sort_by(std::initializer_list<size_t> columns) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t left, size_t right) {
    for (const size_t column : columns) {
      if (table.rows[left].values[column] != table.rows[right].values[column])
        return table.rows[left].values[column] > table.rows[right].values[column];
    }
    return false;
  });
  std::vector<Row> old_rows = std::exchange(rows, {});
  std::vector<TableRow> old_cells = std::exchange(table.rows, {});
  for (const size_t index : order) {
    rows.push_back(std::move(old_rows[index]));
    table.rows.push_back(std::move(old_cells[index]));
  }
}

Result<StateValue> find_state(Reader& reader, const Snapshot& snapshot, std::string_view text) {
  constexpr size_t kMostListed = 12;
  const auto squeezed = [](std::string words) {
    std::erase(words, ' ');
    return words;
  };
  const std::string wanted = squeezed(std::string(text));
  std::optional<StateValue> found;
  std::vector<std::string> near;
  std::vector<std::string> others;
  for (const TrackIndex track_index : scope_for(TrackKind::state, snapshot, {}).tracks) {
    const std::string& variable = snapshot.tracks[track_index]->name;
    for (const NameRow& row : statistics(reader, snapshot, {{}, {track_index}})) {
      const std::string whole = variable + "=" + reader.dictionary().text(row.name);
      if (whole == text || (!found && squeezed(whole) == wanted))
        found = {reader.dictionary().find_name(variable).value_or(0), row.name};
      std::vector<std::string>& list = wanted.starts_with(squeezed(variable)) ? near : others;
      if (list.size() <= kMostListed) list.push_back(whole);
    }
  }
  if (found) return *found;
  if (const char* advice = advice_on(Topic::states, snapshot)) return Error{advice};
  std::string message = "no state is '" + printable(text) + "'; there are";
  const std::vector<std::string>& list = near.empty() ? others : near;
  for (size_t index = 0; index < list.size(); ++index)
    message += index == kMostListed ? ", and more" : (index != 0 ? ", '" : " '") + printable(list[index]) + "'";
  return Error{message};
}

}  // namespace kymo::analysis
