#include "client/capture/name_table.hpp"

namespace kymo {

void NameRow::merge(const NameRow& other) {
  finished += other.finished;
  unfinished += other.unfinished;
  inclusive += other.inclusive;
  self += other.self;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  sum += other.sum;
  squares += other.squares;
}

uint32_t NameTable::slot(NameId name) {
  const auto [entry, added] = slots_.try_emplace(name, static_cast<uint32_t>(rows.size()));
  if (added) rows.push_back({.name = name});
  return entry->second;
}

void NameTable::merge(const std::vector<NameRow>& others) {
  for (const NameRow& row : others) (*this)[row.name].merge(row);
}

}  // namespace kymo
