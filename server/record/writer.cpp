#include "server/record/writer.hpp"

#include <algorithm>

#include "server/api/warnings.hpp"
#include "server/platform/threads.hpp"

namespace kymo::server {
namespace {

/// A handler's page keeps room for the ends of this many open zones.
constexpr size_t kRoomForEnds = 64 * kEventBytes;

constexpr size_t size_beside_text(Symbol symbol) {
  return kEventBytes + ((symbol & kHasNumber) != 0 ? sizeof(int64_t) : 0) +
         ((symbol & kHasText) != 0 ? sizeof(uint32_t) : 0);
}

}  // namespace

void Writer::prepare() {
  const bool is_in_handler = this_thread.interrupts != 0;
  if (is_in_handler) signal_guard_.emplace();
  Lane*& lane = is_in_handler ? this_thread.interrupt_lane : this_thread.lane;
  if (lane == nullptr && !(is_in_handler ? attach_interrupts() : attach_thread())) return;
  recording_ = this_thread.recording;
  Lanes& lanes = recording_->lanes;
  if (!lanes.recording()) return;
  lane_ = lane;
  if (lane_->epoch != lanes.epoch() && make_room(kEventBytes) >= kEventBytes) {
    const Ticks dropped_at = is_in_handler ? Ticks{} : std::exchange(this_thread.dropping_since, {});
    write(make_symbol(EventKind::cut), dropped_at != Ticks{} ? dropped_at : lanes.paused_at());
    {
      const SignalGuard signal_guard;
      lanes.notice_resume(*lane_);
    }
    const uint32_t pauses = recording_->pauses;
    if (!is_in_handler && std::exchange(this_thread.pauses, pauses) != pauses) report(Problem::resumed);
  }
  if (lanes.notes_cores() && !is_in_handler) note_core();
}

bool Writer::put(Symbol symbol, int64_t number, std::string_view text, Bytes head) {
  const EventKind kind = kind_of(symbol & ~(KYMO_SCOPED_ | kTentative));
  const size_t fixed =
      size_beside_text(symbol) + head.size() + (signal_guard_ && kind != EventKind::end ? kRoomForEnds : 0);
  const size_t wanted = std::min(text.size(), kMaxTextBytes - head.size());
  const bool is_dropping = !signal_guard_ && this_thread.dropping_since != Ticks{};
  const size_t room = is_dropping ? 0 : make_room(fixed + wanted);
  if (room < fixed) {
    if (!signal_guard_ && !is_dropping) start_dropping();
    const bool is_scope = (symbol & KYMO_SCOPED_) != 0 && kind != EventKind::end;
    recording_->arena.lost_events += is_scope ? 2 : 1;
    return false;
  }
  const std::string_view kept = shorten(text, std::min(wanted, room - fixed));
  write(symbol, recording_->clock.read(), number, kept, head);
  if (kept.size() != text.size()) report(Problem::text_shortened);
  return true;
}

/// The event may be the end of a zone, so the thread's open zones are cut here, as by a pause, once there is room
/// again.
void Writer::start_dropping() {
  const SignalGuard signal_guard;
  this_thread.dropping_since = recording_->clock.read();
  recording_->lanes.interrupt(*lane_);
}

std::string_view Writer::shorten(std::string_view text, size_t size) {
  if (size >= text.size()) return text;
  for (int step = 0; step < 3 && size != 0 && (static_cast<uint8_t>(text[size]) & 0xc0U) == 0x80U; ++step) --size;
  return {text.data(), size};
}

void Writer::report(Problem problem) {
  constexpr Symbol kProblem = make_symbol(EventKind::problem);
  if (make_room(size_beside_text(kProblem)) >= size_beside_text(kProblem))
    write(kProblem, recording_->clock.read(), static_cast<int64_t>(problem));
}

/// Tries to make room for `size` bytes, and returns the room that there is. That is less only while the pool is empty:
/// for a long text, in a handler, or on a real-time thread whose lossless reader is behind.
size_t Writer::make_room(size_t size) {
  if (signal_guard_) return find_room_in_handler(size);
  if (recording_->lanes.room(*lane_) < size) [[unlikely]] {
    bool has_turned = false;
    bool may_wait = true;
    {
      const SignalGuard signal_guard;
      has_turned = recording_->lanes.turn_page(*lane_);
      may_wait = has_turned || !is_real_time();
      if (!may_wait) has_turned = recording_->lanes.turn_page(*lane_, true);
    }
    if (recording_->lanes.sealed_pages() >= kPagesWorthWaking || recording_->lanes.pool().needs_refill())
      recording_->wakeup.signal();
    if (!has_turned) help(may_wait);
    pass_on_warnings();
  }
  return recording_->lanes.room(*lane_);
}

/// A handler's own page is enough if the server reads it in time, so a round of encoding is requested when the page is
/// half full.
size_t Writer::find_room_in_handler(size_t size) {
  Lanes& lanes = recording_->lanes;
  constexpr size_t kHalf = kOwnPageBytes / 2;
  if (lanes.room(*lane_) < kHalf + size) recording_->encoder.rewind_if_read(*lane_);
  const size_t room = lanes.room(*lane_);
  if (room < size || (room >= kHalf && room - kHalf < size)) {
    if (room < size) lanes.turn_page(*lane_);
    recording_->wants_round = true;
    recording_->wakeup.signal();
  }
  return lanes.room(*lane_);
}

/// Encodes the thread's own pages, because the pool is empty. Signals are unblocked between tries, since a lossless
/// reader can make it wait for long.
void Writer::help(bool may_wait) {
  const Ticks began = recording_->clock.read();
  const auto try_helping = [&] {
    const SignalGuard signal_guard;
    for (Encoder::Progress progress = Encoder::Progress::more; progress == Encoder::Progress::more;) {
      progress = recording_->encoder.help(*lane_);
      if (progress == Encoder::Progress::done || recording_->lanes.turn_page(*lane_, !may_wait)) return true;
    }
    return false;
  };
  if (!recording_->history.room().wait_until(try_helping, may_wait ? kEndOfTime : kStartOfTime)) return;
  write(make_symbol(EventKind::overhead), recording_->clock.read(), static_cast<int64_t>(began));
}

void Writer::write(Symbol symbol, Ticks ticks, int64_t number, std::string_view text, Bytes head) {
  uint8_t* cursor = __atomic_load_n(&lane_->hot.cursor, __ATOMIC_RELAXED);
  store(cursor, symbol);
  store(cursor + sizeof symbol, ticks);
  cursor += kEventBytes;
  if ((symbol & kHasNumber) != 0) {
    store(cursor, number);
    cursor += sizeof number;
  }
  if ((symbol & kHasText) != 0) {
    store(cursor, static_cast<uint32_t>(head.size() + text.size()));
    cursor = std::copy(head.begin(), head.end(), cursor + sizeof(uint32_t));
    cursor = std::copy(text.begin(), text.end(), cursor);
  }
  __atomic_store_n(&lane_->hot.cursor, cursor, __ATOMIC_RELEASE);
}

bool record_word(Symbol word) {
  Writer writer;
  return writer && writer.put(word);
}

}  // namespace kymo::server
