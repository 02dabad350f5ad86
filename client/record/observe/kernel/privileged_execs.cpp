#include "client/record/observe/kernel/privileged_execs.hpp"

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

void PrivilegedExecs::take(const Observation& observation, Observe observe) {
  const uint32_t pid = observation.pid;
  if (observation.kind == Observed::named && (observation.code & Observation::kExec) != 0 &&
      (observation.code & Observation::kForeign) == 0)
    loading_[pid] = observation.text;
  if (observation.kind == Observed::mapping) loading_.erase(pid);
  if (observation.kind == Observed::lost) loading_.clear();
  if (observation.kind != Observed::died) return observe(observation);
  // Machine-wide perf events are not detached, and report the real death.
  if (observation.thread == pid) last_seen_.erase(pid);
  // An exec is reported before the kernel looks at privileges, and the program's code is mapped after that.
  const auto program = loading_.extract(pid);
  if (program.empty()) return observe(observation);
  last_seen_[pid] = observation.time;
  observe({Observed::unobserved, observation.time, pid, observation.thread});
  observe_note(observe, Observation::kWarning,
               "%s cannot be observed from its start on, so its CPU time, samples and children are missing: it is "
               "set-user-id, has other privileges or may not be read; root can record it",
               program.mapped().c_str());
}

void PrivilegedExecs::poll(Nanos time, Observe observe) {
  for (auto each = last_seen_.begin(); each != last_seen_.end();) {
    const uint32_t pid = each->first;
    const std::optional<sources::TaskState> task = sources::read_task(static_cast<int>(pid));
    if (task && !task->has_ended()) {
      each++->second = time;
    } else {
      observe({Observed::died, each->second, pid, pid});
      each = last_seen_.erase(each);
    }
  }
}

}  // namespace kymo::record
