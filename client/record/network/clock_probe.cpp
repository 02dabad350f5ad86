#include "client/record/network/clock_probe.hpp"

#include "common/format/chunk.hpp"

namespace kymo::record {

void ClockProbe::query(bool holds_history) {
  Buffer chunk;
  sent_at_ = now();
  put_chunk(chunk, ChunkKind::clock_query, [&](Buffer& body) { ClockQuery{sent_at_, holds_history}.write(body); });
  is_waiting_ = true;
  send_(chunk);
}

void ClockProbe::start() {
  started_at_ = now();
  query(true);
}

void ClockProbe::note_answer(const ClockAnswer& answer) {
  constexpr int kFirstQueries = 8;
  constexpr Nanos kLongestOpening = 200 * kMillisecond;
  if (!awaits(answer)) return;
  is_waiting_ = false;
  least_offset_ = answer.sent - answer.received;
  if (answer.holds_history && queries_ < kFirstQueries)
    query(++queries_ < kFirstQueries && now() - started_at_ < kLongestOpening);
}

void ClockProbe::query_if_due() {
  constexpr Nanos kInterval = 90 * kMillisecond;  // with a server's rounds of 25 ms, ten a second
  if (!is_waiting_ && now() - sent_at_ >= kInterval) query(false);
}

void ClockProbe::note_progress(Nanos time, bool ends_read) {
  // A server waits twice this long for its client before it closes the socket.
  constexpr Nanos kMostDelay = 100 * kMillisecond;
  // After a step of the clock the delay seems long, but progress chunks that come alone show that there is no queue.
  constexpr int kQuietReads = 3;
  quiet_reads_ = ends_read ? std::min(quiet_reads_ + 1, kQuietReads) : 0;
  if (quiet_reads_ == kQuietReads || now() - (time + least_offset_) < kMostDelay) query_if_due();
}

}  // namespace kymo::record
