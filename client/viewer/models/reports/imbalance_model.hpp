// The state of the Imbalance panel: one group of peers, its zones, and each peer's time in the chosen zone.
#pragma once

#include "client/analysis/imbalance/imbalance.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

/// All of its texts are safe to print.
class ImbalanceModel {
 public:
  void update(QueryTracker& tracker, const Scope& scope);

  [[nodiscard]] const std::vector<std::string>& group_titles() const { return titles_; }
  [[nodiscard]] size_t group() const { return group_; }
  void choose_group(size_t group_index);

  [[nodiscard]] size_t row() const { return row_; }
  /// Lists the row's peers, highlights its zones, and shows its worst round if it has rounds.
  void choose_row(size_t row_index, Timeline& timeline);

  [[nodiscard]] const std::string& headline() const { return headline_; }
  /// Which peers are left out, or empty.
  [[nodiscard]] const std::string& caution() const { return caution_; }

  SortedTable zones{std::nullopt};
  SortedTable peers{0};

 private:
  void make_tables();

  AsyncQuery<std::pair<Imbalance, std::shared_ptr<const Snapshot>>> query_;
  QuerySource source_;  // of `imbalance_`
  Imbalance imbalance_;
  std::vector<std::string> titles_;
  // What the user chose, which outlasts a new result.
  std::string chosen_title_;
  NameId chosen_name_ = kNoName;
  size_t group_ = 0;
  size_t row_ = 0;
  std::string headline_;
  std::string caution_;
};

}  // namespace kymo::viewer
