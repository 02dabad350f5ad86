#include "client/ui/statistics_table.hpp"

namespace kymo {
namespace {

constexpr Nanos kLiveInterval = 500 * kMillisecond;

int64_t value_in(const NameRow& row, StatisticsTable::Column column) {
  using Column = StatisticsTable::Column;
  switch (column) {
    case Column::count: return static_cast<int64_t>(row.count());
    case Column::self: return row.self;
    case Column::min: return row.finished != 0 ? row.min : 0;
    case Column::mean: return mean_of(row);
    case Column::max: return row.max;
    default: return row.inclusive;
  }
}

}  // namespace

bool StatisticsTable::update(const std::shared_ptr<const Snapshot>& snapshot, bool live) {
  std::vector<NameRow>* result = job_ != nullptr ? job_->result() : nullptr;
  if (result != nullptr) {
    rows_ = std::move(*result);
    is_ready_ = true;
    job_.reset();
    sort();
  }
  if (job_ == nullptr && snapshot != snapshot_ && (!live || rows_.empty() || now() >= next_update_)) {
    snapshot_ = snapshot;
    next_update_ = now() + kLiveInterval;
    const auto work = [capture = capture_, snapshot](const OnProgress&) {
      Reader reader(*capture);
      return statistics(reader, *snapshot, Scope::everything(*snapshot));
    };
    job_ = std::make_unique<Job<std::vector<NameRow>>>(work, wake_);
  }
  return result != nullptr;
}

void StatisticsTable::sort_by(Column column) {
  descending_ = column == column_ ? !descending_ : column != Column::name;
  column_ = column;
  sort();
}

void StatisticsTable::sort() {
  const Dictionary& dictionary = capture_->dictionary;
  const auto is_less = [&](const NameRow& left, const NameRow& right) {
    if (column_ == Column::name) return dictionary.text(left.name) < dictionary.text(right.name);
    return value_in(left, column_) < value_in(right, column_);
  };
  std::stable_sort(rows_.begin(), rows_.end(), [&](const NameRow& one, const NameRow& other) {
    return descending_ ? is_less(other, one) : is_less(one, other);
  });
}

const NameRow* StatisticsTable::find(NameId name) const {
  const auto found = std::find_if(rows_.begin(), rows_.end(), [&](const NameRow& row) { return row.name == name; });
  return found != rows_.end() ? &*found : nullptr;
}

}  // namespace kymo
