#include "client/record/observe/stacks/stacks.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "client/record/observe/stacks/blocked_thread.hpp"
#include "client/symbols/runtimes/jit/jit_names.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

bool has_gpu_hooks(std::string_view module) {
  return module.ends_with("/libkymo-opengl.so") || module.ends_with("/libkymo-gpu.so.1");
}

/// A process's code without a file, of which a runtime may know a part.
class CodeOfProcess final : public GeneratedCode {
 public:
  CodeOfProcess(const ProcessTree& process_tree, uint32_t pid, Runtime* runtime)
      : process_tree_(process_tree), pid_(pid), runtime_(runtime) {}

  bool has_code_at(uint64_t address) override {
    return is_of_runtime(address) || process_tree_.has_generated_code(pid_, address);
  }
  std::optional<Registers> leave(const NativeFrame& frame, bool is_innermost, const StackCopy& stack) override {
    return is_of_runtime(frame.address) ? runtime_->leave(frame, is_innermost, stack)
                                        : GeneratedCode::leave(frame, is_innermost, stack);
  }

 private:
  bool is_of_runtime(uint64_t address) { return runtime_ != nullptr && runtime_->has_code_at(address); }

  const ProcessTree& process_tree_;
  uint32_t pid_;
  Runtime* runtime_;
};

}  // namespace

/// The GPU's hooks lie between the program and the driver, where the driver's time would seem to be Kymo's. So their
/// frames are kept only where they are the innermost. The handlers of V8's interpreter count as the function that it
/// runs.
void Stacks::drop_hidden_frames(const AddressSpace& space) {
  const auto is_hook = [&](uint64_t address) {
    const Mapping* mapping = space.find(address);
    return mapping != nullptr && has_gpu_hooks(*mapping->text);
  };
  const auto callers = std::ranges::find_if_not(user_addresses_, is_hook);
  user_addresses_.erase(std::remove_if(callers, user_addresses_.end(), is_hook), user_addresses_.end());
  if (runtimes.options.shows_interpreter || user_addresses_.size() <= 2) return;
  std::erase_if(user_addresses_, [&](uint64_t address) {
    const Mapping* mapping = space.find(address);
    return mapping != nullptr && mapping->is_jit && is_bytecode_handler(*mapping->text);
  });
}

std::span<const uint64_t> Stacks::user_stack(const Observation& sample, Nanos age, const Registers& registers,
                                             Bytes stack) {
  const AddressSpace& space = spaces_.of(sample.pid);
  Runtime* runtime = runtimes.visit(sample.pid, sample.thread, sample.time);
  CodeOfProcess generated(process_tree_, sample.pid, runtime);
  const std::span<const uint64_t> native = unwinder_.unwind(space, registers, stack, &generated);
  if (runtimes.detect(sample.pid, sample.thread, space, unwinder_.frames(), unwinder_.modules()))
    return user_stack(sample, age, registers, stack);
  if (runtime == nullptr && !may_have_hidden_frames_) return native;
  user_addresses_.assign(native.begin(), runtime == nullptr ? native.end() : native.begin());
  if (runtime != nullptr) {
    const bool is_truncated = native.size() > unwinder_.frames().size();
    runtime->translate({sample.thread,
                        sample.time,
                        age,
                        space,
                        unwinder_.frames(),
                        is_truncated,
                        {registers.values[Registers::kStack].value_or(0), stack},
                        sample.kind == Observed::routine},
                       user_addresses_);
    if (is_truncated) user_addresses_.push_back(0);
  }
  if (may_have_hidden_frames_) drop_hidden_frames(space);
  if (user_addresses_.size() > kMaxSampleDepth) {
    user_addresses_.resize(kMaxSampleDepth);
    user_addresses_.back() = 0;
  }
  return user_addresses_;
}

void Stacks::take(const Observation& observation) {
  spaces_.take(observation);
  const Observed kind = observation.kind;
  runtimes.take(observation);
  may_have_hidden_frames_ |= (kind == Observed::mapping && has_gpu_hooks(observation.text)) ||
                             (kind == Observed::jit && is_bytecode_handler(observation.text));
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
    const std::span<const uint64_t> user =
        user_stack(sample, sample.kind == Observed::crash ? 0 : now() - sample.time, *registers, record.stack);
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
  CodeOfProcess generated(process_tree_, record.observation.pid, nullptr);
  const std::span<const uint64_t> addresses = unwinder_.unwind(space, *registers, record.stack);
  return std::any_of(addresses.begin(), addresses.end(), [&](uint64_t address) {
    return address != 0 && space.find(address) == nullptr && !generated.has_code_at(address);
  });
}

void Stacks::note_refusal(int error, Observe observe) {
  if ((error != EPERM && error != EACCES && error != ENOSYS) || std::exchange(has_noted_refusal_, true)) return;
  const int64_t scope = sources::number_in_file("/proc/sys/kernel/yama/ptrace_scope", "").value_or(0);
  observe_note(observe, Observation::kWarning, "blocked threads are not sampled: ptrace is refused; %s",
               scope != 0 ? "kernel.yama.ptrace_scope 0, or CAP_SYS_PTRACE, allows it"
                          : "the process is another user's or is being debugged, or a container needs CAP_SYS_PTRACE");
}

/// Returns false if the thread should be tried again.
bool Stacks::sample_wait(int pid, int thread, bool wants_stack, Observe observe) {
  const std::optional<BlockedThread> blocked = read_blocked(pid, thread);
  if (!blocked) {
    // The /proc file of a process that is exiting belongs to root, so that error is not reported.
    const int error = errno;
    if (error != 0 && wants_stack && sources::read_task(pid).value_or(sources::TaskState()).resident_pages != 0)
      note_refusal(error, observe);
    return error != 0;
  }
  Observation wait{Observed::lock_wait, now(), static_cast<uint32_t>(pid), static_cast<uint32_t>(thread)};
  if (blocked->system_call == SYS_futex && runtimes.has_global_lock(wait.pid))
    wait.text = runtimes.visit(wait.pid, wait.thread, wait.time)->lock_at(blocked->arguments[0]);
  if (!wait.text.empty()) observe(wait);
  if (!wants_stack) return true;

  const Bytes stack = copy_memory(thread, *blocked->registers.values[Registers::kStack], copy_);
  wait.addresses = user_stack(wait, 0, blocked->registers, stack);
  // If the thread has woken meanwhile, the copy may mix two stacks.
  const std::optional<BlockedThread> again = read_blocked(pid, thread);
  if (!again || !again->is_same_wait(*blocked)) return false;
  const std::string name =
      wait.text.empty() ? wait_names_.describe(thread, *blocked) : std::string("futex ").append(wait.text);
  wait.kind = Observed::waiting;
  wait.text = name;
  observe(wait);
  return true;
}

void Stacks::look_at_waits(bool wants_stacks, Observe observe) {
  // Observing may change the list.
  for (const auto& [thread, pid] : std::exchange(unseen_waits_, {})) {
    const bool is_wanted = wants_stacks || (runtimes.has_global_lock(pid) && process_tree_.count_threads(pid) > 1);
    if (is_wanted && !sample_wait(static_cast<int>(pid), static_cast<int>(thread), wants_stacks, observe))
      unseen_waits_.emplace(thread, pid);
  }
}

}  // namespace kymo::record
