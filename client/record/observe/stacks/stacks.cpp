#include "client/record/observe/stacks/stacks.hpp"

#include <algorithm>
#include <cerrno>

#include "client/record/observe/stacks/blocked_thread.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

bool has_gpu_hooks(std::string_view module) {
  return module.ends_with("/libkymo-opengl.so") || module.ends_with("/libkymo-gpu.so.1");
}

}  // namespace

/// The GPU's hooks lie between the program and the driver, where the driver's time would seem to be Kymo's. So their
/// frames are kept only where they are the innermost.
std::span<const uint64_t> Stacks::user_stack(uint32_t pid, const Registers& registers, Bytes stack) {
  const AddressSpace& space = spaces_.of(pid);
  const std::span<const uint64_t> all = unwinder_.unwind(space, registers, stack);
  if (!has_gpu_hooks_) return all;
  const auto is_hook = [&](uint64_t address) {
    const Mapping* mapping = space.find(address);
    return mapping != nullptr && mapping->text != nullptr && has_gpu_hooks(*mapping->text);
  };
  const auto callers = std::find_if_not(all.begin(), all.end(), is_hook);
  without_hooks_.assign(all.begin(), callers);
  std::remove_copy_if(callers, all.end(), std::back_inserter(without_hooks_), is_hook);
  return without_hooks_;
}

void Stacks::take(const Observation& observation) {
  spaces_.take(observation);
  const Observed kind = observation.kind;
  has_gpu_hooks_ |= kind == Observed::mapping && has_gpu_hooks(observation.text);
  const bool tells_state = kind == Observed::found || kind == Observed::cpu_time;
  if (kind == Observed::blocked || (tells_state && (observation.code & Observation::kRunning) == 0)) {
    unseen_waits_[observation.thread] = observation.pid;
  } else if (tells_state || kind == Observed::switch_in || kind == Observed::woken || kind == Observed::died) {
    unseen_waits_.erase(observation.thread);
  }
}

void Stacks::unwind(const sources::Record& record, Observe observe) {
  Observation sample = record.observation;
  size_t count = kernel_functions_.put_frames(record.chain, std::span(addresses_).first(kMaxSampleDepth / 2), observe);
  if (record.is_in_kernel) addresses_[count++] = kKernelFrames;
  if (const std::optional<Registers> registers = registers_of_sample(record.registers)) {
    const std::span<const uint64_t> user = user_stack(sample.pid, *registers, record.stack);
    const size_t kept = std::min(user.size(), addresses_.size() - count);
    std::copy_n(user.begin(), kept, addresses_.begin() + static_cast<ptrdiff_t>(count));
    count += kept;
    if (kept != user.size()) addresses_.back() = 0;
  }
  sample.addresses = std::span(addresses_).first(count);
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

/// Returns false if the thread should be tried again.
bool Stacks::sample_wait(int pid, int thread, Observe observe) {
  const std::optional<BlockedThread> blocked = read_blocked(pid, thread);
  if (!blocked) {
    // The /proc file of a process that is exiting belongs to root, so that error is not reported.
    const int error = errno;
    if (error != 0 && sources::read_task(pid).value_or(sources::TaskState()).resident_pages != 0)
      note_refusal(error, observe);
    return error != 0;
  }
  const Nanos time = now();
  const Bytes stack = copy_memory(thread, *blocked->registers.values[Registers::kStack], copy_);
  // If the thread has woken meanwhile, the copy may mix two stacks.
  const std::optional<BlockedThread> again = read_blocked(pid, thread);
  if (!again || !again->is_same_wait(*blocked)) return false;
  const std::string name = wait_names_.describe(thread, *blocked);
  observe({.kind = Observed::waiting,
           .time = time,
           .pid = static_cast<uint32_t>(pid),
           .thread = static_cast<uint32_t>(thread),
           .text = name,
           .addresses = user_stack(static_cast<uint32_t>(pid), blocked->registers, stack)});
  return true;
}

void Stacks::sample_waits(Observe observe) {
  std::erase_if(unseen_waits_, [&](const auto& each) {
    return sample_wait(static_cast<int>(each.second), static_cast<int>(each.first), observe);
  });
}

}  // namespace kymo::record
