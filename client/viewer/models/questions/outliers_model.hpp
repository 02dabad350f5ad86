// The state of the Outliers panel: what sets some calls of the chosen function apart from its others.
#pragma once

#include "client/analysis/attributes/outliers.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

class OutliersModel {
 public:
  enum class Calls : uint8_t { slowest_thousandth, slowest_hundredth, slowest_tenth, markers, matches };
  static constexpr std::array kTitles{"The slowest 0.1 %", "The slowest 1 %", "The slowest 10 %",
                                      "Those between the markers", "Find's matches"};

  void update(QueryTracker& tracker, const Scope& scope, std::optional<NameId> function, const Timeline& timeline);

  /// What was compared, or else what the user must do first. Safe to print.
  [[nodiscard]] const std::string& sentence() const { return sentence_; }
  [[nodiscard]] const std::vector<Distinction>& distinctions() const { return distinctions_; }

  Calls calls = Calls::slowest_hundredth;
  SortedTable table{std::nullopt};

 private:
  /// The error tells the user what is missing.
  [[nodiscard]] Result<OutlierRequest> request_for(std::optional<NameId> function, const Timeline& timeline) const;

  std::string sentence_;
  std::vector<Distinction> distinctions_;
  std::optional<ZoneQuery> chosen_;
  int64_t choices_ = 0;  // how often `chosen_` has changed
  AsyncQuery<std::pair<NameId, Outliers>> query_;
};

}  // namespace kymo::viewer
