#include "client/derive/state_rows.hpp"

namespace kymo::derive {

uint32_t StateRows::row_for(std::string_view value, Nanos time) {
  constexpr size_t kMostRows = 64;
  if (const auto found = rows_.find(value); found != rows_.end()) return found->second;
  if (rows_.size() == kMostRows || line_ == 0) return 0;
  const std::string name(value);
  return rows_[name] = context_.open({.kind = TrackKind::state_value, .start = time, .name = name, .parent = line_});
}

void StateRows::cut(Nanos time) {
  value_.reset();
  for (const uint32_t track : {line_, row_}) {
    if (track != 0) context_.writer.cut(track, time);
  }
}

void StateRows::set(std::string_view value, bool is_neutral, uint32_t site, Nanos time, Entry entry) {
  if (line_ == 0 || value_ == value) return;
  if (std::exchange(entry_, entry) == Entry::unknown) cut(time);
  TrackWriter& writer = context_.writer;
  value_ = value;
  writer.leave(line_, 0, time);
  if (row_ != 0) writer.leave(row_, 0, time);
  row_ = row_for(value, time);
  for (const uint32_t track : {line_, row_}) {
    if (track == 0) continue;
    writer.add(track, make_symbol(EventKind::begin_named, site), time, 0, value);
    writer.add(track, make_symbol(EventKind::zone_color), time, is_neutral ? kNeutralColor : kActiveColor);
  }
}

}  // namespace kymo::derive
