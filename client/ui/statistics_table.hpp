#pragma once

#include "client/analysis/statistics.hpp"
#include "client/ui/job.hpp"

namespace kymo {

/// The whole capture's statistics, worked out in the background and kept in the order that the user chose.
class StatisticsTable {
 public:
  enum class Column { name, count, inclusive, self, min, mean, max };

  StatisticsTable(std::shared_ptr<Capture> capture, std::function<void()> wake)
      : capture_(std::move(capture)), wake_(std::move(wake)) {}

  /// Follows the snapshot, twice a second at most while it is `live`. Returns true when the rows have changed.
  bool update(const std::shared_ptr<const Snapshot>& snapshot, bool live);

  /// The same column again turns the order round.
  void sort_by(Column column);

  [[nodiscard]] const std::vector<NameRow>& rows() const { return rows_; }
  [[nodiscard]] const NameRow* find(NameId name) const;
  [[nodiscard]] Column column() const { return column_; }
  [[nodiscard]] bool is_descending() const { return descending_; }
  [[nodiscard]] bool is_ready() const { return is_ready_; }

 private:
  void sort();

  std::shared_ptr<Capture> capture_;
  std::function<void()> wake_;
  std::shared_ptr<const Snapshot> snapshot_;
  Nanos next_update_ = 0;
  std::vector<NameRow> rows_;
  Column column_ = Column::inclusive;
  bool descending_ = true;
  bool is_ready_ = false;
  std::unique_ptr<Job<std::vector<NameRow>>> job_;
};

}  // namespace kymo
