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
  Debt* debt = std::find_if(debts_.begin(), debts_.end(), [&](const Debt& each) { return each.thread == seen.thread; });
  if (record.throttle == Record::Throttle::begin) {
    if (debt == debts_.end())
      debts_.push({seen.thread, 0, seen.time});
    else
      debt->throttled_since = seen.time;
    return;
  }
  const bool leaves_core = seen.kind == Observed::preempted || seen.kind == Observed::blocked;
  if (debt != debts_.end() && debt->throttled_since && (is_throttle || leaves_core)) {
    debt->owed += seen.time - *debt->throttled_since;
    debt->throttled_since.reset();
  }
  if (is_throttle) return;
  if (debt == debts_.end()) return visit(record);

  // The sample that trips the limit is written just after the record which says so.
  Record weighted = record;
  if (seen.kind == Observed::sample && is_clock) weighted.observation.number += std::exchange(debt->owed, 0);
  if (seen.kind == Observed::died || (debt->owed == 0 && !debt->throttled_since)) {
    *debt = debts_.end()[-1];
    debts_.shorten(debts_.size() - 1);
  }
  visit(weighted);
}

}  // namespace kymo::sources
