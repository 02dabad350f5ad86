#include "client/record/observe/stacks.hpp"

#include <algorithm>
#include <cerrno>

#include "client/record/observe/blocked_thread.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

void Stacks::take(const Observation& observation) {
  spaces_.take(observation);
  const bool runs = observation.kind == Observed::switch_in || observation.kind == Observed::sample ||
                    (observation.kind == Observed::seen && (observation.code & Observation::kRunning) != 0);
  if (runs || observation.kind == Observed::died) waits_.erase(observation.thread);
}

void Stacks::unwind(const sources::Record& record, Observe observe) {
  Observation sample = record.observation;
  if (const std::optional<Registers> registers = registers_of_sample(record.registers))
    sample.addresses = unwinder_.unwind(spaces_.of(sample.pid), *registers, record.stack);
  observe(sample);
}

bool Stacks::has_unknown_code(const sources::Record& record) {
  const std::optional<Registers> registers = registers_of_sample(record.registers);
  if (!registers) return false;
  const AddressSpace& space = spaces_.of(record.observation.pid);
  const std::span<const uint64_t> addresses = unwinder_.unwind(space, *registers, record.stack);
  return std::any_of(addresses.begin(), addresses.end(),
                     [&](uint64_t address) { return address != 0 && space.find(address) == nullptr; });
}

void Stacks::note_refusal(int error, Observe observe) {
  if ((error != EPERM && error != EACCES && error != ENOSYS) || std::exchange(has_noted_refusal_, true)) return;
  const int64_t scope = sources::number_in_file("/proc/sys/kernel/yama/ptrace_scope", "").value_or(0);
  observe_note(observe, Observation::kWarning, "blocked threads are not sampled: ptrace is refused; %s",
               scope != 0 ? "kernel.yama.ptrace_scope 0, or CAP_SYS_PTRACE, allows it"
                          : "the process is another user's or is being debugged, or a container needs CAP_SYS_PTRACE");
}

void Stacks::sample_blocked(int pid, int thread, Nanos time, bool may_have_run, Observe observe) {
  const auto known = waits_.find(static_cast<uint32_t>(thread));
  if (known != waits_.end() && !may_have_run) return;
  const std::optional<Registers> registers = registers_of_blocked(pid, thread);
  if (!registers) {
    // The /proc file of a process that is exiting belongs to root, so that error is not reported.
    if (const int error = errno;
        error != 0 && sources::read_task(pid).value_or(sources::TaskState()).resident_pages != 0)
      note_refusal(error, observe);
    return;
  }
  const std::pair stack_and_counter(*registers->values[Registers::kStack], registers->counter);
  if (known != waits_.end() && known->second == stack_and_counter) return;
  const Bytes stack = copy_memory(thread, stack_and_counter.first, copy_);
  // If the thread has woken meanwhile, the copy may mix two stacks.
  const std::optional<Registers> again = registers_of_blocked(pid, thread);
  if (!again || again->counter != registers->counter || again->values != registers->values) return;
  waits_[static_cast<uint32_t>(thread)] = stack_and_counter;
  observe({.kind = Observed::waiting,
           .time = time,
           .pid = static_cast<uint32_t>(pid),
           .thread = static_cast<uint32_t>(thread),
           .addresses = unwinder_.unwind(spaces_.of(static_cast<uint32_t>(pid)), *registers, stack)});
}

}  // namespace kymo::record
