// The state of the Groups panel: the scope's zones or samples by the values of some keys, and the choice of one group
// for the other panels.
#pragma once

#include "client/analysis/attributes/grouping.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"

namespace kymo::viewer {

class GroupsModel {
 public:
  /// The table has all groups, whichever is chosen, since it is a way to choose them.
  void update(QueryTracker& tracker, Scope scope);

  /// The capture's attributes, led by one that makes few groups, and then the keys that every zone has.
  [[nodiscard]] const std::vector<analysis::Key>& known_keys() const { return known_keys_; }
  /// Until the user chooses, the first of `known_keys`.
  [[nodiscard]] const std::vector<analysis::Key>& keys() const { return request_.keys; }
  /// With `adds`, the key joins the others, or leaves them if it is among them.
  void choose_key(const analysis::Key& key, bool adds);
  [[nodiscard]] const std::optional<std::string>& measured() const { return request_.measured; }
  void measure(std::optional<std::string> attribute);

  /// Narrows `where` to the row's group. For the row that is chosen already, it undoes that.
  void choose(size_t row, std::vector<ZoneQuery>& where);
  [[nodiscard]] std::optional<size_t> chosen_row(const std::vector<ZoneQuery>& where) const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  SortedTable table{std::nullopt};

 private:
  struct Answer {
    Table table;
    std::vector<std::optional<ZoneQuery>> queries;  // for each row; none if no condition describes it
    std::vector<std::string> warnings;
  };

  GroupRequest request_;
  uint64_t changes_ = 0;  // to the request
  bool has_own_keys_ = false;
  std::vector<analysis::Key> known_keys_;
  std::vector<std::optional<ZoneQuery>> queries_;
  std::vector<std::string> warnings_;
  std::optional<ZoneQuery> chosen_;
  std::optional<size_t> chosen_row_;
  AsyncQuery<std::vector<std::string>> keys_query_;
  AsyncQuery<Answer> query_;
};

}  // namespace kymo::viewer
