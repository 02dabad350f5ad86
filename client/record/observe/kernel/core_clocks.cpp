#include "client/record/observe/kernel/core_clocks.hpp"

namespace kymo::record {

void CoreClocks::take(const Observation& observation) {
  const Observed kind = observation.kind;
  if (observation.core == kNoCore) return;
  if (kind == Observed::switch_in) {
    Core& core = cores_[observation.core];
    core.thread = observation.thread;
    ++core.switches;
  } else if (kind == Observed::preempted || kind == Observed::blocked || kind == Observed::died) {
    if (Core& core = cores_[observation.core]; core.thread == observation.thread) core.thread = 0;
  }
}

void CoreClocks::update(Nanos time, const Choose& choose) {
  if (!window_start_) window_start_ = time;
  const Nanos length = time - *window_start_;
  if (length < kWindow) return;
  window_start_ = time;
  for (auto& [number, core] : cores_) {
    const int64_t rate = std::exchange(core.switches, 0) * kSecond / length;
    const bool wants_wide = rate >= (core.is_wide ? kRateToNarrow : kRateToWiden);
    if (wants_wide == core.is_wide || (wants_wide && is_refused_)) continue;
    if (!choose(number, wants_wide)) {
      is_refused_ = true;
      continue;
    }
    core.is_wide = wants_wide;
    core.was_wide = true;
  }
}

bool CoreClocks::admit(Observation& sample, bool is_member) const {
  const auto found = cores_.find(sample.core);
  if (found == cores_.end() || !found->second.was_wide) return true;
  if (found->second.is_wide) sample.code = Observation::kOfCore;
  // An exiting thread runs on for a while after its last record.
  return is_member && (!found->second.is_wide || found->second.thread == sample.thread);
}

}  // namespace kymo::record
