#include "server/record/clock/tick_map.hpp"

#include <algorithm>
#include <cstdlib>

#include "server/platform/memory.hpp"

namespace kymo::server {
namespace {

constexpr Nanos kLongestLead = kSecond;

/// The rest of each ring is where one update writes, so that it spoils nothing if it is cut short.
constexpr uint64_t kKeptPieces = ClockState::kPieces - GapMapping::kMostPieces - 1;
constexpr uint64_t kKeptChanges = ClockState::kChanges - GapMapping::kMostChanges;

ClockSegment flat(Ticks ticks, Nanos time) {
  return {static_cast<uint64_t>(ticks), 1, time, 0};
}

/// How far the counter and the clock may drift apart between two readings without a discontinuity.
Nanos tolerance(const ClockState::Head& head, const ClockReading& reading) {
  // A clock that is not made from the counter may be slewed against it, by up to 500 parts in a million.
  constexpr int64_t kTimePerDrift = 1000;
  const Nanos window = std::abs(reading.time - head.last.time);
  return kClockNoise + 4 * (head.baseline.error + head.last.error + reading.error) + 2 * head.rate.error_over(window) +
         (reading.follows_suspend(head.last) ? 0 : window / kTimePerDrift);
}

bool is_steady(const ClockState::Head& head, const ClockReading& reading) {
  // With no rate to check by, only a time too short to matter is taken on trust.
  constexpr Nanos kLongestUnchecked = 10 * kMillisecond;
  const int64_t ticks = ticks_between(head.last.ticks, reading.ticks);
  if (!head.rate.is_known())
    return ticks >= 0 && !reading.follows_suspend(head.last) && reading.time - head.last.time <= kLongestUnchecked;
  return std::abs(head.newest.end_time() + head.rate.time_for(ticks) - reading.time) <= tolerance(head, reading);
}

bool is_time(Nanos time) {
  return time >= 0 && time < kEndOfTime / 2;
}

bool is_sound_piece(const ClockPiece& piece) {
  return is_time(piece.first_time) && is_time(piece.duration) && is_time(piece.first_time + piece.duration) &&
         piece.used >= 0 && piece.used <= piece.ticks;
}

bool is_sound_reading(const ClockReading& reading) {
  return is_time(reading.time) && reading.error >= 0 && reading.error <= kSecond &&
         reading.suspended > kStartOfTime / 2 && reading.suspended < kEndOfTime / 2;
}

bool is_sound_change(const ClockChange& change) {
  return is_time(change.earliest) && is_time(change.latest) && is_time(change.suspended);
}

}  // namespace

ClockSegment ClockSegment::of(const ClockPiece& piece, Ticks ticks) {
  const auto length = static_cast<uint64_t>(piece.ticks);
  const auto rise = static_cast<__uint128_t>(piece.duration);
  const auto slope = static_cast<uint64_t>((rise << kSlopeBits) / length);
  const uint64_t part = std::clamp<uint64_t>(INT64_MAX / (slope | 1U), 1, uint64_t{1} << 31U);
  const uint64_t skipped = static_cast<uint64_t>(ticks_between(piece.first_tick, ticks)) / part * part;
  return {static_cast<uint64_t>(piece.first_tick) + skipped,
          std::min(part, static_cast<uint64_t>(piece.used) - skipped),
          piece.first_time + static_cast<Nanos>(rise * skipped / length), slope};
}

void TickMap::start(const ClockReading& first) {
  state_.start_time = first.time;
  publish({.last = first, .baseline = first, .newest = {first.ticks, first.time}});
}

bool TickMap::is_sound() const {
  const Head& head = this->head();
  return is_time(state_.start_time) && is_time(state_.encoded_until) && is_sound_reading(head.last) &&
         is_sound_reading(head.baseline) && is_time(head.rate.time) && is_time(head.rate.error) &&
         is_sound_piece(head.newest) && is_sound_piece(head.oldest) &&
         std::all_of(state_.pieces.begin(), state_.pieces.end(), is_sound_piece) &&
         std::all_of(state_.changes.begin(), state_.changes.end(), is_sound_change);
}

bool TickMap::extend(const ClockReading& reading) {
  Head head = this->head();
  if (!is_steady(head, reading)) return false;
  if (ticks_between(head.last.ticks, reading.ticks) <= 0 || reading.time <= head.last.time) return true;

  // Some counters stand still during a suspend, as the clock does.
  if (reading.follows_suspend(head.last)) {
    add_change(head,
               {ClockChange::Kind::suspend, head.last.time, reading.time, reading.suspended - head.last.suspended});
  }
  const TickRate measured = TickRate::between(head.baseline, reading);
  if (measured.is_known() &&
      (!head.rate.is_known() || measured.is_more_precise_than(head.rate) || !measured.agrees_with(head.rate)))
    head.rate = measured;
  if (ticks_between(head.newest.first_tick, reading.ticks) > head.newest.ticks) aim_beyond(head, reading);
  head.newest.used = std::clamp<int64_t>(ticks_between(head.newest.first_tick, reading.ticks), 0, head.newest.ticks);
  head.last = reading;
  publish(head);
  return true;
}

/// Starts a new piece, for a reading that has passed the end of the newest one.
void TickMap::aim_beyond(Head& head, const ClockReading& reading) {
  const TickRate measured = TickRate::between(head.baseline, reading);
  const Nanos lead = std::clamp<Nanos>(measured.time, 0, kLongestLead);
  ClockPiece passed = head.newest;
  passed.used = passed.ticks;
  add_piece(head, passed);
  if (reading.time - passed.end_time() >= lead) {
    passed = ClockPiece::between(passed.end_tick(), passed.end_time(), reading.ticks, reading.time);
    add_piece(head, passed);
  }
  head.newest = ClockPiece::between(passed.end_tick(), passed.end_time(),
                                    ticks_after(reading.ticks, measured.ticks_for(lead)), reading.time + lead);
}

Discontinuity TickMap::discontinuity(const ClockReading& reading, const TickRate& present) const {
  ClockReading from = head().last;
  from.time = head().newest.end_time();
  const TickRate& earlier = head().rate;
  if (!present.is_known()) return {from, reading, earlier, earlier};
  if (earlier.is_known() && !present.agrees_with(earlier)) return {from, reading, earlier, present, true};
  const TickRate& best = earlier.is_known() && earlier.is_more_precise_than(present) ? earlier : present;
  return {from, reading, best, best};
}

void TickMap::restart(const Discontinuity& discontinuity, const GapMapping& gap_mapping) {
  Head head = this->head();
  add_piece(head, head.newest);
  for (const ClockPiece& piece : gap_mapping.pieces()) add_piece(head, piece);
  for (const ClockChange& change : gap_mapping.changes()) add_change(head, change);
  head.last = head.baseline = discontinuity.to;
  head.rate = discontinuity.rate_after;
  head.newest = {head.last.ticks, head.last.time};
  head.restarted_at = head.last.time;
  publish(head);
}

void TickMap::add_piece(Head& head, const ClockPiece& piece) {
  if (piece.used == 0) return;
  if (head.piece_count >= kKeptPieces) {
    const ClockPiece& leaving = state_.pieces[(head.piece_count - kKeptPieces) % ClockState::kPieces];
    ClockPiece& oldest = head.oldest;
    const bool joins =
        oldest.used != 0 && oldest.end_tick() == leaving.first_tick && oldest.end_time() == leaving.first_time;
    oldest = joins ? ClockPiece::between(oldest.first_tick, oldest.first_time, leaving.end_tick(), leaving.end_time())
                   : leaving;
  }
  state_.pieces[head.piece_count++ % ClockState::kPieces] = piece;
}

void TickMap::add_change(Head& head, const ClockChange& change) {
  state_.changes[head.change_count++ % ClockState::kChanges] = change;
}

void TickMap::publish(const Head& head) {
  state_.heads[(state_.version + 1) % 2] = head;
  keep_store_order();
  ++state_.version;
}

std::optional<ClockSegment> TickMap::find(Ticks ticks, Nanos not_before) const {
  const Nanos earliest = not_before - kDisorder;
  std::optional<ClockSegment> found;
  const auto consider = [&](const ClockPiece& piece) {
    if (!piece.contains(ticks)) return;
    if (const ClockSegment segment = ClockSegment::of(piece, ticks); segment.time_of(ticks) >= earliest)
      found = segment;
  };
  const Head& head = this->head();
  consider(head.newest);
  for (uint64_t age = 1; age <= std::min(head.piece_count, kKeptPieces); ++age) {
    const ClockPiece& piece = state_.pieces[(head.piece_count - age) % ClockState::kPieces];
    if (piece.first_time + piece.duration < earliest) return found;
    consider(piece);
  }
  consider(head.oldest);
  return found;
}

ClockSegment TickMap::guess(Ticks ticks, Nanos not_before) const {
  const Head& head = this->head();
  const Nanos end = head.newest.end_time();
  // Another core's counter may be a little ahead of the one that was read.
  const int64_t ahead = ticks_between(head.last.ticks, ticks);
  if (ahead >= 0 && head.rate.time_for(ahead) < kLongestLead) return flat(ticks, end + head.rate.time_for(ahead));
  const ClockPiece rest =
      ClockPiece::between(ticks, not_before, ticks_after(ticks, head.rate.ticks_for(end - not_before)), end);
  return rest.used != 0 ? ClockSegment::of(rest, ticks) : flat(ticks, not_before);
}

std::optional<ClockChange> TickMap::change(uint64_t& next) const {
  const uint64_t count = head().change_count;
  next = std::max(next, count - std::min(count, kKeptChanges));
  if (next >= count) return std::nullopt;
  return state_.changes[next++ % ClockState::kChanges];
}

}  // namespace kymo::server
