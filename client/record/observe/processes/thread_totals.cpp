#include "client/record/observe/processes/thread_totals.hpp"

#include <algorithm>

namespace kymo::record {

void ThreadTotals::take(const Observation& observation) {
  if (observation.kind == Observed::cpu_time) {
    // The sampler library's reading may come after a later one from /proc, and does not say whether the thread sleeps.
    if (observation.addresses.empty()) times_.erase(observation.thread);
    Nanos& known = running_[observation.thread];
    sum_ += std::max<Nanos>(observation.number - known, 0);
    known = std::max(known, observation.number);
  }
  if (observation.kind != Observed::died) return;
  old_.erase(observation.thread);
  times_.erase(observation.thread);
  running_.erase(observation.thread);
}

void ThreadTotals::poll(int pid, int thread, uint32_t code, bool is_last, Observe observe) {
  const auto id = static_cast<uint32_t>(thread);
  const std::optional<sources::ThreadTimes> times = sources::read_times(pid, thread);
  if (!times) return;
  const auto [known, is_new] = times_.try_emplace(id, *times);
  if (std::exchange(known->second, *times) == *times && !is_new && !is_last) return;
  sources::observe_times(pid, thread, *times, code | (old_.contains(id) ? 0 : Observation::kFromBirth), !is_last,
                         observe);
}

void ThreadTotals::observe_rest(Nanos total, Nanos time, Observe observe) const {
  constexpr Nanos kLeast = 20 * kMillisecond;
  constexpr uint32_t kNoId = UINT32_MAX - 1;  // beyond any real one, and so never shown
  const Nanos rest = total - sum_;
  if (rest < std::max(kLeast, total / 50)) return;
  observe(
      {.kind = Observed::named, .time = time, .pid = kNoId, .thread = kNoId, .text = "[exits and short processes]"});
  observe({Observed::sample, time, kNoId, kNoId, kNoCore, 0, rest, {}, {&kUnsampledAddress, 1}});
  observe({Observed::died, time, kNoId, kNoId});
}

}  // namespace kymo::record
