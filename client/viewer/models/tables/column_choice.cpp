#include "client/viewer/models/tables/column_choice.hpp"

#include <algorithm>
#include <numeric>

namespace kymo::viewer {

bool ColumnChoice::wants(const Column& column) const {
  const auto wish = choices_.find(key_of(column));
  return wish != choices_.end() ? wish->second != 0 : !column.is_optional;
}

int ColumnChoice::turn_of(const Column& column) const {
  const auto wish = choices_.find(key_of(column));
  return wish != choices_.end() ? wish->second : 0;
}

std::string ColumnChoice::heading_of(const std::vector<Column>& columns, size_t place) const {
  const Column& column = columns[place];
  const bool is_share = column.form == Column::Form::share && column.part != Column::Part::none;
  return is_share && (turn_of(column) != 0 || !wants(columns[place - 1])) ? columns[place - 1].title + " %"
                                                                          : column.title;
}

void ColumnChoice::flip(const Column& column) {
  const int wish = appears(column) ? 0 : ++turns_;
  choices_[key_of(column)] = wish;
}

void ColumnChoice::flip_metric(NameId metric, const std::vector<Column>& columns) {
  using enum Column::Part;
  const bool hides = std::any_of(columns.begin(), columns.end(), [&](const Column& each) {
    return each.metric == metric && each.part != none && wants(each);
  });
  std::erase_if(choices_, [&](const auto& wish) { return std::get<NameId>(wish.first) == metric; });
  if (!hides) return;
  for (const Column::Part part : {attributed, exclusive, inclusive})
    choices_[{metric, part, false}] = choices_[{metric, part, true}] = 0;
}

void ColumnChoice::fit(const std::vector<Column>& columns, size_t sorted, float room, std::vector<float>& widths) {
  std::vector<size_t> order;
  for (size_t place = 0; place < columns.size(); ++place) {
    if (!wants(columns[place])) widths[place] = 0;
    if (widths[place] != 0 && place != sorted) order.push_back(place);
  }
  const auto rank = [&](size_t place) { return std::pair(-turn_of(columns[place]), columns[place].spare); };
  std::sort(order.begin(), order.end(),
            [&](size_t left, size_t right) { return std::pair(rank(left), left) > std::pair(rank(right), right); });

  cramped_.clear();
  float used = std::accumulate(widths.begin(), widths.end(), 0.0F);
  std::optional<size_t> last;
  for (const size_t place : order) {
    // The less important time columns are dropped in sets, such as the mean with the maximum.
    const Column& column = columns[place];
    const bool goes_along = last && rank(*last) == rank(place) && column.spare != 0 && column.metric == Metric::kTime &&
                            columns[*last].metric == Metric::kTime;
    if (used <= room && !goes_along) break;
    used -= std::exchange(widths[place], 0);
    cramped_.insert(key_of(column));
    last = place;
  }
}

}  // namespace kymo::viewer
