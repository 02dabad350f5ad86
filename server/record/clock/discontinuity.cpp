#include "server/record/clock/discontinuity.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace kymo::server {

GapMapping::GapMapping(const Discontinuity& discontinuity, WaitingEvents events)
    : known_(discontinuity), ticks_(ticks_between(known_.from.ticks, known_.to.ticks)), noise_(kClockNoise) {
  known_.from.time = std::min(known_.from.time, known_.to.time);
  const Nanos window = known_.to.time - known_.from.time;
  noise_ += 2 * std::max(known_.rate_before.error_over(window), known_.rate_after.error_over(window));
  const Nanos at_start = excess_at(known_.from.ticks);
  const Nanos at_end = excess_at(known_.to.ticks);

  if (ticks_ > 0 && (!known_.rate_before.is_known() || std::max(std::abs(at_start), std::abs(at_end)) <= noise_)) {
    go_straight();
  } else if (ticks_ > 0 && (at_start > 0) != (at_end > 0)) {
    bend(scale(ticks_, at_start, at_start - at_end));
  } else if (ticks_ > 0 && at_end > 0) {
    cut_out_ticks(events);
  } else {
    step_back(events);
  }
}

void GapMapping::go_straight() {
  add_piece(known_.from.ticks, known_.from.time, known_.to.ticks, known_.to.time);
  add_change(known_.from.time, known_.to.time);
}

/// The rate has changed where the line from one reading meets the line to the other.
void GapMapping::bend(int64_t ticks_to_corner) {
  const Ticks corner = ticks_after(known_.from.ticks, ticks_to_corner);
  const Nanos time = time_before(corner);
  add_piece(known_.from.ticks, known_.from.time, corner, time);
  add_piece(corner, time, known_.to.ticks, known_.to.time);
  add_change(time - noise_, time + noise_);
}

/// The counter has run ahead, so the extra ticks lie in a gap between events.
void GapMapping::cut_out_ticks(WaitingEvents events) {
  const auto rest_of = [&](const Gap& gap) { return time_after(gap.last) - time_before(gap.first); };
  const auto is_narrower = [](const Gap& left, const Gap& right) { return left.ticks() < right.ticks(); };
  std::optional<Gap> best;
  std::array<Gap, kMostChanges> widest{};
  visit_gaps(events, [&](const Gap& gap) {
    // Where several gaps are wide enough, one that only just fits is unlikely to be chance, so it is preferred.
    if (rest_of(gap) >= -noise_ && (!best || known_.is_recent || std::abs(rest_of(gap)) < std::abs(rest_of(*best))))
      best = gap;
    Gap& narrowest = *std::min_element(widest.begin(), widest.end(), is_narrower);
    narrowest = std::max(narrowest, gap, is_narrower);
  });
  best ? cut_at(*best) : cut_at_several(widest);
}

/// Gives the gaps in order. Events are not sorted but counted into cells, and a gap within one cell is passed over.
void GapMapping::visit_gaps(WaitingEvents events, Callback<Gap> visit) const {
  constexpr int64_t kLeastCells = 4096;
  constexpr int64_t kMostCells = 65536;
  struct Cell {  // in ticks after the first reading; 0 while it is empty
    int64_t first;
    int64_t last;
  };
  const int64_t extra_ticks = known_.rate_before.ticks_for(excess_at(known_.to.ticks));
  const int64_t count = std::clamp(scale(ticks_, 4, extra_ticks), kLeastCells, kMostCells);
  const int64_t width = ticks_ / count + 1;
  Ticks previous = known_.from.ticks;
  if (Storage<Cell> cells; cells.reserve(static_cast<size_t>(count))) {
    events([&](Ticks /*previous*/, Ticks ticks) {
      const int64_t offset = ticks_between(known_.from.ticks, ticks);
      if (offset <= 0 || offset >= ticks_) return;
      Cell& cell = cells[static_cast<size_t>(offset / width)];
      cell = {cell.first != 0 ? std::min(cell.first, offset) : offset, std::max(cell.last, offset)};
    });
    for (const Cell& cell : cells.all()) {
      if (cell.first == 0) continue;
      visit({previous, ticks_after(known_.from.ticks, cell.first)});
      previous = ticks_after(known_.from.ticks, cell.last);
    }
    cells.release();
  }
  visit({previous, known_.to.ticks});
}

/// Both sides reach into the gap, for an event that a thread was still writing.
void GapMapping::cut_at(const Gap& gap) {
  const Nanos earliest = time_before(gap.first);
  const Nanos latest = time_after(gap.last);
  const int64_t half = gap.ticks() / 2;
  const int64_t room_before = ticks_between(gap.first, ticks_before_at(latest));
  const int64_t room_after = ticks_between(ticks_after_at(earliest), gap.last);
  const Ticks end = ticks_after(gap.first, std::clamp<int64_t>(room_before, 0, half) + 1);
  const Ticks start = ticks_after(gap.last, -std::clamp<int64_t>(room_after, 0, half));
  add_piece(known_.from.ticks, known_.from.time, end, std::min(time_before(end), latest));
  add_piece(start, time_after(start), known_.to.ticks, known_.to.time);
  add_change(std::min(earliest, latest), latest);
}

/// No gap is wide enough, so the counter has run ahead more than once. The fewest gaps that hold the extra ticks lose
/// them, and are left equally long.
void GapMapping::cut_at_several(std::span<Gap> widest) {
  const TickRate& rate = known_.rate_before;
  const int64_t extra = rate.ticks_for(excess_at(known_.to.ticks));
  std::sort(widest.begin(), widest.end(),
            [](const Gap& left, const Gap& right) { return left.ticks() > right.ticks(); });
  size_t count = 0;
  int64_t total = 0;
  while (count < widest.size() && total < extra) total += widest[count++].ticks();
  if (count == 0 || total < extra) return go_straight();

  const int64_t rest = (total - extra) / static_cast<int64_t>(count);
  const std::span<Gap> chosen = widest.first(count);
  std::sort(chosen.begin(), chosen.end(),
            [](const Gap& left, const Gap& right) { return ticks_between(left.first, right.first) > 0; });
  Ticks start = known_.from.ticks;
  Nanos time = known_.from.time;
  for (const Gap& gap : chosen) {
    const Nanos earliest = within_window(time + rate.time_for(ticks_between(start, gap.first)));
    const Nanos latest = within_window(earliest + rate.time_for(rest));
    add_piece(start, time, gap.first, earliest);
    add_piece(gap.first, earliest, gap.last, latest);
    add_change(earliest, latest, gap.ticks() - rest, extra);
    start = gap.last;
    time = latest;
  }
  add_piece(start, time, known_.to.ticks, known_.to.time);
}

/// The counter has fallen behind: it was set back, or it stood still. The two sides overlap in time, as far as the
/// events leave the moment open.
void GapMapping::step_back(WaitingEvents events) {
  const Nanos start = known_.from.time;
  const Nanos end = known_.to.time;
  Nanos earliest = start;
  Nanos latest = end;
  bool has_step = false;
  events([&](Ticks previous, Ticks ticks) {
    if (known_.rate_before.time_for(ticks_between(ticks, previous)) <= kClockNoise) return;
    const Nanos before = time_before(previous);
    const Nanos after = time_after(ticks);
    if (before > end + noise_ || after < start - noise_) return;  // it is the step of another reset
    has_step = true;
    earliest = std::max(earliest, before);
    latest = std::min(latest, after);
  });
  earliest = std::min(earliest, latest);

  // With no step to go by, the missing time is put last: a server with a timer wakes as soon as that time has passed.
  const Ticks last = has_step || ticks_ < 0 ? ticks_before_at(latest + noise_) : known_.to.ticks;
  const Ticks first = ticks_after_at(std::max(earliest - noise_, start));
  add_piece(known_.from.ticks, start, last, time_before(last));
  add_piece(first, time_after(first), known_.to.ticks, end);
  add_change(earliest, latest);
}

Nanos GapMapping::time_before(Ticks ticks) const {
  return known_.from.time + known_.rate_before.time_for(ticks_between(known_.from.ticks, ticks));
}

Nanos GapMapping::time_after(Ticks ticks) const {
  return known_.to.time - known_.rate_after.time_for(ticks_between(ticks, known_.to.ticks));
}

Ticks GapMapping::ticks_before_at(Nanos time) const {
  return ticks_after(known_.from.ticks, known_.rate_before.ticks_for(within_window(time) - known_.from.time));
}

Ticks GapMapping::ticks_after_at(Nanos time) const {
  return ticks_after(known_.to.ticks, -known_.rate_after.ticks_for(known_.to.time - within_window(time)));
}

Nanos GapMapping::within_window(Nanos time) const {
  return std::clamp(time, known_.from.time, known_.to.time);
}

void GapMapping::add_piece(Ticks first_tick, Nanos first_time, Ticks end_tick, Nanos end_time) {
  pieces_[piece_count_++] =
      ClockPiece::between(first_tick, within_window(first_time), end_tick, within_window(end_time));
}

void GapMapping::add_change(Nanos earliest, Nanos latest, int64_t part, int64_t whole) {
  constexpr Nanos kLeastJumpWorthTelling = 2 * kMillisecond;
  ClockChange change{ClockChange::Kind::suspend, within_window(earliest), within_window(latest)};
  if (known_.to.follows_suspend(known_.from)) {
    change.suspended = scale(known_.to.suspended - known_.from.suspended, part, whole);
  } else if (known_.has_new_rate) {
    change.kind = ClockChange::Kind::counter_rate;
  } else if (known_.rate_before.is_known() && std::abs(excess_at(known_.to.ticks)) > noise_ + kLeastJumpWorthTelling) {
    change.kind = ClockChange::Kind::counter_jump;
  } else {
    return;
  }
  changes_[change_count_++] = change;
}

}  // namespace kymo::server
