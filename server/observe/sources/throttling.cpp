#include "server/observe/sources/throttling.hpp"

#include <algorithm>

namespace kymo::sources {

void Throttling::take(const Record& record, Callback<const Record&> visit) {
  const Observation& seen = record.observation;
  const bool is_throttle = record.throttle != Record::Throttle::none;
  const bool is_clock = seen.code == static_cast<uint32_t>(Counter::cpu_clock);
  if (is_throttle && !is_clock) {
    if (seen.code >= kCounterNames.size() || (warned_counters_ & bit_of(seen.code)) != 0) return;
    warned_counters_ |= bit_of(seen.code);
    return observe_note(
        [&](const Observation& note) { visit({note}); }, Observation::kWarning,
        "the kernel has throttled the samples of %s, so their totals are too low; a lower --sample rate "
        "avoids that",
        kCounterNames[seen.code]);
  }
  ThrottledThread* throttled = std::find_if(threads_.begin(), threads_.end(),
                                            [&](const ThrottledThread& each) { return each.thread == seen.thread; });
  if (record.throttle == Record::Throttle::begin) {
    if (throttled == threads_.end())
      threads_.push({seen.thread, 0, seen.time});
    else
      throttled->throttled_since = seen.time;
    return;
  }
  const bool leaves_core = seen.kind == Observed::preempted || seen.kind == Observed::blocked;
  if (throttled != threads_.end() && throttled->throttled_since && (is_throttle || leaves_core)) {
    throttled->unsampled += seen.time - *throttled->throttled_since;
    throttled->throttled_since.reset();
  }
  if (is_throttle) return;
  if (throttled == threads_.end()) return visit(record);

  // The sample that trips the limit is written just after the record which says so.
  Record weighted = record;
  if (seen.kind == Observed::sample && is_clock) weighted.observation.number += std::exchange(throttled->unsampled, 0);
  if (seen.kind == Observed::died || (throttled->unsampled == 0 && !throttled->throttled_since)) {
    *throttled = threads_.end()[-1];
    threads_.shorten(threads_.size() - 1);
  }
  visit(weighted);
}

}  // namespace kymo::sources
