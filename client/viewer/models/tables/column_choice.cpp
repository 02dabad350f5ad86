#include "client/viewer/models/tables/column_choice.hpp"

#include <algorithm>
#include <numeric>

namespace kymo::viewer {

ColumnChoice::Key ColumnChoice::key_of(const Column& column) {
  return {column.metric, column.part, column.form == Column::Form::share,
          column.part == Column::Part::none ? column.title : ""};
}

bool ColumnChoice::wants(const Column& column) const {
  const auto found = choices_.find(key_of(column));
  return found != choices_.end() ? found->second != 0 : !column.is_optional && !column.is_empty.value_or(false);
}

int ColumnChoice::priority_of(const Column& column) const {
  const auto found = choices_.find(key_of(column));
  return found != choices_.end() ? found->second : 0;
}

std::string ColumnChoice::heading_of(const std::vector<Column>& columns, size_t index) const {
  const Column& column = columns[index];
  if (column.title != "%" || index == 0) return column.title;
  const Column& value = columns[index - 1];
  const auto position = std::find(order_.begin(), order_.end(), key_of(column));
  const bool is_apart = position != order_.end() && (position == order_.begin() || position[-1] != key_of(value));
  return is_apart || priority_of(column) != 0 || !wants(value) ? value.title + " %" : column.title;
}

std::vector<size_t> ColumnChoice::order_of(const std::vector<Column>& columns) const {
  std::vector<size_t> indices(columns.size());
  std::iota(indices.begin(), indices.end(), 0);
  if (order_.empty()) return indices;
  std::vector<ptrdiff_t> positions;
  positions.reserve(columns.size());
  for (const Column& column : columns)
    positions.push_back(std::find(order_.begin(), order_.end(), key_of(column)) - order_.begin());
  std::ranges::stable_sort(indices, {}, [&](size_t index) { return positions[index]; });
  return indices;
}

void ColumnChoice::move(const std::vector<Column>& columns, size_t moved, std::optional<size_t> next) {
  if (next == moved) return;
  std::vector<size_t> indices = order_of(columns);
  std::erase(indices, moved);
  indices.insert(next ? std::find(indices.begin(), indices.end(), *next) : indices.end(), moved);
  order_.clear();
  for (const size_t index : indices) order_.push_back(key_of(columns[index]));
}

std::optional<float> ColumnChoice::width_of(const Column& column) const {
  const auto found = widths_.find(key_of(column));
  return found != widths_.end() ? std::optional(found->second) : std::nullopt;
}

void ColumnChoice::resize(const Column& column, std::optional<float> width) {
  widths_.erase(key_of(column));
  if (width) widths_.emplace(key_of(column), *width);
  last_resized_ = width ? std::optional(key_of(column)) : std::nullopt;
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
    choices_[{metric, part, false, ""}] = choices_[{metric, part, true, ""}] = 0;
}

void ColumnChoice::fit(const std::vector<Column>& columns, size_t sorted, float room, std::vector<float>& widths) {
  std::vector<size_t> order;
  for (size_t index = 0; index < columns.size(); ++index) {
    if (!wants(columns[index])) widths[index] = 0;
    if (widths[index] != 0 && index != sorted) order.push_back(index);
  }
  const auto rank = [&](size_t index) {
    return std::tuple(key_of(columns[index]) != last_resized_, -priority_of(columns[index]), columns[index].spare);
  };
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
