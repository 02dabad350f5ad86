#include "client/viewer/models/tables/column_choice.hpp"

#include <algorithm>
#include <numeric>

namespace kymo::viewer {

bool ColumnChoice::wants(const Column& column) const {
  const auto found = choices_.find(key_of(column));
  return found != choices_.end() ? found->second != 0 : !column.is_optional;
}

int ColumnChoice::priority_of(const Column& column) const {
  const auto found = choices_.find(key_of(column));
  return found != choices_.end() ? found->second : 0;
}

std::string ColumnChoice::heading_of(const std::vector<Column>& columns, size_t index) const {
  const Column& column = columns[index];
  const bool is_share = column.form == Column::Form::share && column.part != Column::Part::none;
  return is_share && (priority_of(column) != 0 || !wants(columns[index - 1])) ? columns[index - 1].title + " %"
                                                                              : column.title;
}

void ColumnChoice::flip(const Column& column) {
  const int priority = appears(column) ? 0 : ++last_priority_;
  choices_[key_of(column)] = priority;
}

void ColumnChoice::flip_metric(NameId metric, const std::vector<Column>& columns) {
  using enum Column::Part;
  const bool hides = std::any_of(columns.begin(), columns.end(), [&](const Column& each) {
    return each.metric == metric && each.part != none && wants(each);
  });
  std::erase_if(choices_, [&](const auto& entry) { return std::get<NameId>(entry.first) == metric; });
  if (!hides) return;
  for (const Column::Part part : {attributed, exclusive, inclusive})
    choices_[{metric, part, false}] = choices_[{metric, part, true}] = 0;
}

void ColumnChoice::fit(const std::vector<Column>& columns, size_t sorted, float room, std::vector<float>& widths) {
  std::vector<size_t> order;
  for (size_t index = 0; index < columns.size(); ++index) {
    if (!wants(columns[index])) widths[index] = 0;
    if (widths[index] != 0 && index != sorted) order.push_back(index);
  }
  const auto rank = [&](size_t index) { return std::pair(-priority_of(columns[index]), columns[index].spare); };
  std::sort(order.begin(), order.end(),
            [&](size_t left, size_t right) { return std::pair(rank(left), left) > std::pair(rank(right), right); });

  squeezed_out_.clear();
  float used = std::accumulate(widths.begin(), widths.end(), 0.0F);
  std::optional<size_t> last;
  for (const size_t index : order) {
    // The less important time columns are dropped in sets, such as the mean with the maximum.
    const Column& column = columns[index];
    const bool drops_with_previous = last && rank(*last) == rank(index) && column.spare != 0 &&
                                     column.metric == Metric::kTime && columns[*last].metric == Metric::kTime;
    if (used <= room && !drops_with_previous) break;
    used -= std::exchange(widths[index], 0);
    squeezed_out_.insert(key_of(column));
    last = index;
  }
}

}  // namespace kymo::viewer
