#include "client/derive/gpu/gpu_rows.hpp"

namespace kymo::derive {

void GpuRows::add(GpuZone zone) {
  constexpr size_t kMostWaitingBytes = size_t{32} << 20U;
  waiting_bytes_ += sizeof(Waiting) + zone.name.size();
  waiting_.push({std::move(zone), serial_++});
  while (waiting_bytes_ > kMostWaitingBytes) write_until(waiting_.top().zone.place.begin + 1);
}

void GpuRows::add_untimed(Nanos from, Nanos to) {
  auto next = untimed_.upper_bound(from);
  if (next != untimed_.begin() && std::prev(next)->second >= from) --next;
  for (; next != untimed_.end() && next->first <= to; next = untimed_.erase(next)) {
    from = std::min(from, next->first);
    to = std::max(to, next->second);
  }
  if (from < to) untimed_[from] = to;
}

GpuRows::Row* GpuRows::add_row(Nanos start) {
  constexpr size_t kMostRows = 1024;
  if (rows_.size() == kMostRows) {
    context_.note_limit("zones of the track '{}' that overlap or came late found none of its 1,024 rows free", name_);
    return nullptr;
  }
  const uint32_t track = context_.open({.kind = TrackKind::gpu,
                                        .start = start,
                                        .name = name_,
                                        .unit = unit_,
                                        .parent = rows_.empty() ? 0 : rows_[0].track});
  return track != 0 ? &rows_.emplace_back(Row{track, context_.writer.index_of(track), start}) : nullptr;
}

uint32_t GpuRows::first_track(Nanos time) {
  if (!rows_.empty()) return rows_[0].track;
  if (!waiting_.empty()) time = std::min(time, waiting_.top().zone.place.begin);
  if (!untimed_.empty()) time = std::min(time, untimed_.begin()->first);
  return add_row(time) != nullptr ? rows_[0].track : 0;
}

void GpuRows::close_one(Row& row) {
  row.written_until = std::max(row.written_until, row.stack.back().end);
  row.stack.pop_back();
  context_.writer.add(row.track, make_symbol(EventKind::end), row.written_until);
}

GpuRows::Row* GpuRows::row_for(const GpuZone& zone) {
  const auto [begin, end, error] = zone.place;
  const auto may_be_parent = [&](const Open& open) {
    const bool are_related = open.submission == zone.submission.number || open.submission == 0;
    return (are_related || zone.submission.number == 0) && (zone.level == 0 || zone.level > open.level);
  };
  Row* best = nullptr;
  for (Row& row : rows_) {
    // A zone of length 0 at another's end is inside it only if their levels say so.
    const auto is_over = [&, from = begin, to = end](const Open& open) {
      return open.end < from || (open.end == from && !(to == from && open.level != 0 && may_be_parent(open)));
    };
    while (!row.stack.empty() && is_over(row.stack.back())) close_one(row);
    if (row.written_until > begin || row.stack.size() == kMaxDepth) continue;
    if (row.stack.empty()) {
      if (best == nullptr) best = &row;
    } else if (const Open& open = row.stack.back(); end <= open.end && may_be_parent(open)) {
      if (best == nullptr || best->stack.empty() || open.begin > best->stack.back().begin) best = &row;
    }
  }
  return best != nullptr ? best : add_row(begin);
}

void GpuRows::write(const GpuZone& zone) {
  const Nanos begin = zone.place.begin;
  if (first_track(begin) == 0) return;
  write_untimed_until(begin);
  Row* row = row_for(zone);
  if (row == nullptr) return;
  if (row == rows_.data()) stop_untimed(begin);
  context_.writer.add(row->track, make_symbol(zone.name.empty() ? EventKind::begin : EventKind::begin_named, zone.site),
                      begin, 0, zone.name);
  if (row->stack.empty()) wait_links_.add_work(row->index, zone.place.end, zone.place.error);
  row->stack.push_back({begin, zone.place.end, zone.level, zone.submission.number});
  row->written_until = begin;

  const Submission& submission = zone.submission;
  if (submission.from == kNoTrack || std::exchange(row->linked_submission, submission.number) == submission.number)
    return;
  context_.link({.from = submission.from,
                 .from_time = submission.time,
                 .to = row->index,
                 .to_time = std::max(begin, submission.time),
                 .name = std::string(kSubmitName)});
}

void GpuRows::stop_untimed(Nanos time) {
  if (!std::exchange(is_in_untimed_, false)) return;
  rows_[0].written_until = std::max(rows_[0].written_until, time);
  context_.writer.cut(rows_[0].track, time);
}

void GpuRows::write_untimed_until(Nanos time) {
  Row& row = rows_[0];
  while (!untimed_.empty() && untimed_.begin()->first < time) {
    const auto [from, to] = *untimed_.begin();
    while (!row.stack.empty() && row.stack.back().end < std::min(to, time)) close_one(row);
    const Nanos begin = std::max(from, row.written_until);
    if (!is_in_untimed_ && row.stack.empty() && begin < std::min(to, time)) {
      if (untimed_site_ == 0) untimed_site_ = context_.writer.add_site({.color = kQuietColor, .name = kUntimedName});
      context_.writer.add(row.track, make_symbol(EventKind::begin, untimed_site_), row.written_until = begin);
      is_in_untimed_ = true;
    }
    if (to >= time) return;
    stop_untimed(to);
    untimed_.erase(untimed_.begin());
  }
}

void GpuRows::write_until(Nanos time) {
  for (; !waiting_.empty() && waiting_.top().zone.place.begin < time; waiting_.pop()) {
    waiting_bytes_ -= sizeof(Waiting) + waiting_.top().zone.name.size();
    write(waiting_.top().zone);
  }
  if (!untimed_.empty() && untimed_.begin()->first < time && first_track(time) != 0) write_untimed_until(time);
  for (Row& row : rows_) {
    while (!row.stack.empty() && row.stack.back().end < time) close_one(row);
  }
}

}  // namespace kymo::derive
