#include "client/watch/stacks.hpp"

#include <cerrno>

#include "client/watch/tracer.hpp"
#include "server/sources/procfs.hpp"

namespace kymo {

void Stacks::take(const Observation& observation) {
  spaces_.take(observation);
  const bool runs = observation.kind == Observed::switch_in || observation.kind == Observed::sample ||
                    (observation.kind == Observed::seen && (observation.code & Observation::kRunning) != 0);
  if (const auto found = threads_.find(observation.thread); found != threads_.end() && runs)
    found->second.waits_at.reset();
  if (observation.kind == Observed::died) threads_.erase(observation.thread);
}

void Stacks::unwind(const sources::Record& record, Observe observe) {
  Observation sample = record.observation;
  if (const std::optional<Registers> registers = registers_of_sample(record.registers))
    sample.addresses = unwinder_.unwind(spaces_.of(sample.pid), *registers, record.stack);
  observe(sample);
}

void Stacks::note_refusal(const char* what, int error, Observe observe) {
  if ((error != EPERM && error != EACCES && error != ENOSYS) || !refused_.insert(what).second) return;
  const int64_t scope = sources::number_in_file("/proc/sys/kernel/yama/ptrace_scope", "").value_or(0);
  observe_note(observe, Observation::kWarning, "%s: ptrace is refused; %s", what,
               scope != 0 ? "kernel.yama.ptrace_scope 0, or CAP_SYS_PTRACE, allows it"
                          : "the process is another user's or is being debugged, or a container needs CAP_SYS_PTRACE");
}

void Stacks::look_at_blocked(int pid, int thread, Nanos time, bool may_have_run, Observe observe) {
  ThreadState& state = threads_[static_cast<uint32_t>(thread)];
  if (state.waits_at && !may_have_run) return;
  const std::optional<Registers> registers = registers_of_blocked(pid, thread);
  if (!registers) {
    // The file of a process that is ending belongs to root.
    if (const int error = errno;
        error != 0 && sources::read_task(pid).value_or(sources::TaskState()).resident_pages != 0)
      note_refusal("blocked threads are not sampled", error, observe);
    return;
  }
  const std::pair place(*registers->values[Registers::kStack], registers->counter);
  if (state.waits_at == place) return;
  const Bytes stack = copy_memory(thread, place.first, copy_);
  // If it has woken meanwhile, the copy may be of two stacks.
  const std::optional<Registers> again = registers_of_blocked(pid, thread);
  if (!again || again->counter != registers->counter || again->values != registers->values) return;
  state.waits_at = place;
  observe({.kind = Observed::waiting,
           .time = time,
           .pid = static_cast<uint32_t>(pid),
           .thread = static_cast<uint32_t>(thread),
           .addresses = unwinder_.unwind(spaces_.of(static_cast<uint32_t>(pid)), *registers, stack)});
}

void Stacks::interrupt(int pid, int thread, Nanos most, const std::function<void()>& on_strange_code, Observe observe) {
  std::optional<Registers> registers;
  Bytes stack;
  std::optional<Nanos> cpu_time;
  const int error = visit_stopped(pid, thread, [&](const Registers& all) {
    registers = all;
    stack = copy_memory(thread, *all.values[Registers::kStack], copy_);
    cpu_time = sources::number_in_file(sources::Path("/proc/%d/task/%d/schedstat", pid, thread), "");
  });
  if (error == EPERM && sources::read_task(pid, thread).value_or(sources::TaskState()).resident_pages == 0) return;
  if (!registers) return note_refusal("there are no samples", error, observe);
  const std::optional<Nanos> before = std::exchange(threads_[static_cast<uint32_t>(thread)].cpu_time, cpu_time);
  const AddressSpace& space = spaces_.of(static_cast<uint32_t>(pid));
  if (space.find(registers->counter) == nullptr) on_strange_code();
  observe({.kind = Observed::sample,
           .time = now(),
           .pid = static_cast<uint32_t>(pid),
           .thread = static_cast<uint32_t>(thread),
           .number = before && cpu_time > 0 ? std::min(*cpu_time - *before, most) : most,
           .addresses = unwinder_.unwind(space, *registers, stack)});
}

}  // namespace kymo
