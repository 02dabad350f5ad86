#include "client/derive/locks/observed_waits.hpp"

#include <fmt/core.h>

#include "client/capture/model/totals.hpp"

namespace kymo::derive {

void ObservedWaits::begin_wait(Thread& thread, const Observation& observation) {
  const std::optional<TrackRecord> record = scheduler_.record_for(observation);
  const uint32_t schedule = scheduler_.schedule_of(observation);
  if (!record || schedule == 0 || thread.is_waiting || thread.blocked_since > observation.time) return;
  const Nanos since = thread.blocked_since;
  if (thread.lock == nullptr) {
    thread.lock = &locks_[{record->process, std::string(observation.text)}];
    if (thread.lock->head == 0) {
      thread.lock->head = writer_.open({.kind = TrackKind::lock,
                                        .process = record->process,
                                        .start = since,
                                        .name = std::string(observation.text),
                                        .unit = std::string(kFutexKind)});
      thread.lock->site =
          writer_.add_site({.color = kActiveColor, .name = std::string(kWaitingFor).append(observation.text)});
    }
    thread.row = writer_.open({.kind = TrackKind::lock_user,
                               .process = record->process,
                               .start = since,
                               .parent = thread.lock->head,
                               .subject = schedule + 1});
  }
  if (contended_site_ == 0) contended_site_ = writer_.add_site({.color = kActiveColor, .name = "contended"});
  thread.is_waiting = true;
  writer_.begin(thread.row, thread.lock->site, since);
  if (thread.lock->waiters++ == 0) writer_.begin(thread.lock->head, contended_site_, since);
}

void ObservedWaits::end_wait(Thread& thread, Nanos time, bool is_known) {
  const Nanos since = std::exchange(thread.blocked_since, kEndOfTime);
  if (thread.lock != nullptr && since <= time && (thread.is_waiting || time - since < period_))
    add_to(thread.is_waiting ? thread.lock->seen : thread.lock->unknown, time - since);
  if (!std::exchange(thread.is_waiting, false)) return;
  const auto end = [&](uint32_t track) { is_known ? writer_.leave(track, 0, time) : writer_.cut(track, time); };
  end(thread.row);
  if (--thread.lock->waiters == 0) end(thread.lock->head);
}

void ObservedWaits::take(const Observation& observation) {
  const Observed kind = observation.kind;
  if (kind == Observed::setup && observation.number > 0) period_ = std::min(observation.number, kSecond);
  if (kind == Observed::blocked && (observation.code & Observation::kForeign) == 0)
    threads_[observation.thread].blocked_since = observation.time;
  if (kind == Observed::overflow && observation.code == Observation::kSwitches) forget(observation.time);
  const bool ends_wait = kind == Observed::switch_in || kind == Observed::woken || kind == Observed::died;
  const auto thread = ends_wait || kind == Observed::lock_wait ? threads_.find(observation.thread) : threads_.end();
  if (thread == threads_.end()) return;
  ends_wait ? end_wait(thread->second, observation.time, true) : begin_wait(thread->second, observation);
  if (kind != Observed::died) return;
  if (thread->second.row != 0) writer_.close(thread->second.row, observation.time);
  threads_.erase(thread);
}

void ObservedWaits::finish() {
  for (const auto& [key, lock] : locks_) {
    if (lock.unknown < 10 * kMillisecond) continue;
    writer_.remark({fmt::format("the waits for {} may be up to {} ms longer in all: that much time was spent in waits "
                                "that were too short for "
                                "Kymo to see their cause",
                                key.second, lock.unknown / kMillisecond),
                    lock.unknown > std::max(lock.seen / 4, 100 * kMillisecond)});
  }
}

void ObservedWaits::forget(Nanos time) {
  if (locks_.empty()) return;
  for (auto& [id, thread] : threads_) end_wait(thread, time, false);
}

}  // namespace kymo::derive
