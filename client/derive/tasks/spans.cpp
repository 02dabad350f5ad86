#include "client/derive/tasks/spans.hpp"

#include "client/derive/shedding.hpp"

namespace kymo::derive {
namespace {

constexpr size_t kMostLateRows = 1024;
constexpr size_t kMostWaiting = size_t{1} << 20U;

}  // namespace

bool Spans::take(const Step& step, RepairPolicy policy) {
  const bool begins = step.phase() == Phase::begin;
  if (!begins && step.phase() != Phase::end) return true;
  const NamedId key{context_.name_of(step), step.key()};
  const auto in_row = open_.find(key);
  const auto waiting = in_row == open_.end() ? waiting_.find(key) : waiting_.end();
  const bool fits = begins == (in_row == open_.end() && waiting == waiting_.end());
  if (!fits && policy == RepairPolicy::may_wait) return false;
  if (!fits) context_.suspect(begins ? Problem::reused_id : Problem::end_without_span, step);

  const auto expected = expected_.empty() ? expected_.end() : expected_.find(key);
  const EventKind how = begins || expected != expected_.end() ? EventKind::cut : EventKind::end;
  if (expected != expected_.end() && step.time >= expected->second) expected_.erase(expected);
  if (in_row != open_.end()) {
    OverlapRows& overlap_rows = rows_[key.name].overlap_rows;
    context_.writer.add(overlap_rows[in_row->second].track, make_symbol(how), step.time);
    overlap_rows.give_back(in_row->second);
    open_.erase(in_row);
  } else if (waiting != waiting_.end()) {
    write_late(key, waiting->second, how, step.time);
    waiting_.erase(waiting);
  }
  if (begins) begin(key, step);
  return true;
}

bool Spans::take_attribute(const Step& step, RepairPolicy policy) {
  const AttributeRecord record = AttributeRecord::read(step.words());
  const NamedId key{context_.writer.dictionary().site_of_label(step.label).unit, record.owner};
  if (const auto in_row = open_.find(key); in_row != open_.end()) {
    context_.writer.add_attribute(rows_[key.name].overlap_rows[in_row->second].track, site_of(step.symbol),
                                  record.value);
  } else if (const auto waiting = waiting_.find(key); waiting != waiting_.end()) {
    context_.keep_attribute(step, waiting->second.attributes);
  } else if (policy == RepairPolicy::may_wait) {
    return false;
  } else {
    context_.suspect(Problem::detail_without_zone, step);
  }
  return true;
}

void Spans::begin(const NamedId& key, const Step& step) {
  Rows& rows = rows_[key.name];
  if (const std::optional<uint32_t> row =
          rows.overlap_rows.claim(context_, TrackKind::spans, context_.text(key.name), step.time)) {
    open_[key] = *row;
    context_.writer.begin(rows.overlap_rows[*row].track, site_of(step.symbol), step.time);
    context_.writer.add(rows.overlap_rows[*row].track, make_symbol(EventKind::zone_number), step.time, step.number);
    return;
  }
  if (rows.overflow == 0 && !rows.overlap_rows.empty()) {
    const std::string& name = context_.text(key.name);
    rows.overflow = context_.open({.kind = TrackKind::spans,
                                   .start = step.time,
                                   .name = name,
                                   .unit = std::string(kOverflowUnit),
                                   .parent = rows.overlap_rows[0].track});
    context_.note_limit(
        "more spans named '{}' are open at once than have rows (16,384); is an end missing? The others "
        "are counted, and appear when they end",
        name);
  }
  if (waiting_.size() == kMostWaiting) {
    context_.is_partial = true;
    shed_oldest(waiting_, [&](const NamedId& old, const Waiting& span) {
      context_.note_limit("over 1,048,576 spans are open, so the oldest named '{}' are counted as unfinished",
                          context_.text(old.name));
      write_late(old, span, EventKind::cut, step.time);
    });
  }
  waiting_[key] = {step.time, site_of(step.symbol)};
}

uint32_t Spans::late_row(NameId name, Nanos begin, Nanos end) {
  Rows& rows = rows_[name];
  uint32_t track = 0;
  if (const auto later = rows.late.upper_bound(begin); later != rows.late.begin()) {
    track = rows.late.extract(std::prev(later)).mapped();
  } else if (rows.late.size() < kMostLateRows && context_.has_spare_tracks()) {
    track = context_.open(
        {.kind = TrackKind::spans, .start = begin, .name = context_.text(name), .parent = rows.overlap_rows[0].track});
  }
  if (track != 0) rows.late.emplace(end, track);
  return track;
}

void Spans::write_late(const NamedId& key, const Waiting& span, EventKind how, Nanos time) {
  const uint32_t overflow = rows_[key.name].overflow;
  if (overflow == 0) return context_.write_attributes(0, span.attributes);
  time = std::max(time, span.time);
  uint32_t track = how == EventKind::end ? late_row(key.name, span.time, time) : 0;
  if (track != 0) {
    context_.writer.begin(track, span.site, span.time);
  } else {
    context_.writer.begin_in_past(track = overflow, span.site, span.time, time);
  }
  context_.writer.add(track, make_symbol(EventKind::zone_number), span.time, static_cast<int64_t>(key.id));
  context_.write_attributes(track, span.attributes);
  context_.writer.add(track, make_symbol(how), time);
}

void Spans::cut_except(const std::set<NamedId>& kept, Nanos time) {
  std::erase_if(open_, [&](const auto& span) {
    OverlapRows& overlap_rows = rows_[span.first.name].overlap_rows;
    if (kept.contains(span.first)) {
      context_.writer.confirm(overlap_rows[span.second].track);
      return false;
    }
    context_.writer.cut(overlap_rows[span.second].track, time);
    overlap_rows.give_back(span.second);
    return true;
  });
  std::erase_if(waiting_, [&](const auto& span) {
    if (!kept.contains(span.first)) write_late(span.first, span.second, EventKind::cut, time);
    return !kept.contains(span.first);
  });
}

void Spans::end(Nanos time) {
  while (!waiting_.empty())
    shed_oldest(waiting_,
                [&](const NamedId& key, const Waiting& span) { write_late(key, span, EventKind::cut, time); });
}

}  // namespace kymo::derive
