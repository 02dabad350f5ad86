#pragma once

#include <map>
#include <set>

#include "client/analysis/table.hpp"

namespace kymo {

/// Which values and shares of each metric the user wants in the tables, and how.
class ColumnChoice {
 public:
  [[nodiscard]] bool shows(const Column& column) const {
    const auto wish = wishes_.find(key_of(column));
    return wish != wishes_.end() ? wish->second : !column.is_optional;
  }
  /// One that was asked for stays when there is too little room for all.
  [[nodiscard]] bool insists_on(const Column& column) const {
    return wishes_.contains(key_of(column)) && shows(column);
  }

  void note_room(const Column& column, bool has_room) {
    if (has_room) cramped_.erase(key_of(column));
    if (!has_room) cramped_.insert(key_of(column));
  }
  /// It shows, and has found room.
  [[nodiscard]] bool appears(const Column& column) const { return shows(column) && !cramped_.contains(key_of(column)); }

  void flip(const Column& column) {
    const bool has_appeared = appears(column);
    wishes_[key_of(column)] = !has_appeared;
  }

  /// Hides all of its columns, or if none shows brings back the usual ones.
  void flip_metric(NameId metric, const std::vector<Column>& columns) {
    const auto is_its = [&](const Column& each) { return each.metric == metric && each.part != Column::Part::none; };
    const bool hides =
        std::any_of(columns.begin(), columns.end(), [&](const Column& each) { return is_its(each) && shows(each); });
    std::erase_if(wishes_, [&](const auto& wish) { return std::get<NameId>(wish.first) == metric; });
    if (!hides) return;
    for (const Column::Part part : {Column::Part::attributed, Column::Part::exclusive, Column::Part::inclusive})
      wishes_[{metric, part, false}] = wishes_[{metric, part, true}] = false;
  }

  double gigahertz = 0;  // at which cycles are shown as time; 0 for counts

 private:
  using Key = std::tuple<NameId, Column::Part, bool>;

  static Key key_of(const Column& column) { return {column.metric, column.part, column.form == Column::Form::share}; }

  std::map<Key, bool> wishes_;
  std::set<Key> cramped_;
};

}  // namespace kymo
