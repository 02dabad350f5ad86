#include "client/record/observe/kernel/foreign_threads.hpp"

namespace kymo::record {

bool ForeignThreads::mark(Observation& seen, const ProcessTree& tree, Observe observe) {
  // An idle core, a thread that has gone and a thread in another namespace have no valid id.
  if (static_cast<int32_t>(seen.pid) <= 0 || static_cast<int32_t>(seen.thread) <= 0) return false;
  const bool is_own = tree.has(seen.kind == Observed::born ? static_cast<uint32_t>(seen.number >> 32U) : seen.pid);
  if (!is_own && seen.kind <= Observed::named) seen.code |= Observation::kForeign;
  if (!named_.insert(seen.thread).second || is_own || seen.kind == Observed::born) return true;
  for (const uint32_t id : {seen.pid, seen.thread}) {
    const sources::TaskState task =
        sources::read_task(static_cast<int>(seen.pid), static_cast<int>(id)).value_or(sources::TaskState{{'?'}});
    observe({Observed::named, seen.time, seen.pid, id, kNoCore, Observation::kForeign, 0, task.name.data()});
  }
  return true;
}

}  // namespace kymo::record
