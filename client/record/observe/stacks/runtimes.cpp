#include "client/record/observe/stacks/runtimes.hpp"

#include <sys/uio.h>

#include <cerrno>

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

Runtimes::Process::Process(uint32_t first_thread)
    : thread(static_cast<int>(first_thread)), memory([this](uint64_t address, MutableBytes page) {
        const iovec from{reinterpret_cast<void*>(address), page.size()};
        const iovec to{page.data(), page.size()};
        return process_vm_readv(thread, &to, 1, &from, 1, 0) == std::ssize(page);
      }) {}

void Runtimes::take(const Observation& observation) {
  const bool is_exec = (observation.kind == Observed::named || observation.kind == Observed::found) &&
                       (observation.code & Observation::kExec) != 0;
  const auto process =
      is_exec || observation.kind == Observed::died ? processes_.find(observation.pid) : processes_.end();
  if (process == processes_.end()) return;
  if (is_exec || observation.thread == observation.pid) {
    processes_.erase(process);
  } else if (process->second.runtime != nullptr) {
    process->second.runtime->forget_thread(observation.thread);
  }
}

bool Runtimes::detect(uint32_t pid, uint32_t thread, const AddressSpace& space, std::span<const NativeFrame> frames,
                      Modules& modules) {
  if (processes_.contains(pid)) return false;
  for (const NativeFrame& frame : frames) {
    const Mapping* mapping = space.find(frame.address);
    if (mapping == nullptr || mapping->is_jit) continue;
    const auto [entry, is_new] = has_runtime_.try_emplace(mapping->text.get());
    if (is_new) entry->second = has_runtime(modules.find(*mapping->text));
    if (!entry->second) continue;

    Process& process = processes_.try_emplace(pid, thread).first->second;
    if (uint8_t byte = 0; !process.memory.read(frame.address, {&byte, 1})) {
      if (errno != EPERM && errno != ENOSYS) {
        processes_.erase(pid);  // the thread has ended
        return false;
      }
      observe_note(
          observe_, Observation::kWarning,
          "%s has only native stacks, since its memory may not be read; let Kymo launch it, or allow ptrace with "
          "kernel.yama.ptrace_scope 0 or CAP_SYS_PTRACE",
          std::string(name_of_module(*mapping->text)).c_str());
      return false;
    }
    process.has_main_thread = sources::living_thread_of(static_cast<int>(pid)) == static_cast<int>(pid);
    RuntimeContext context{pid, process.memory, frames_, observe_, options.period, options.shows_interpreter};
    if (options.is_launched) {
      context.poke = [&process](uint64_t address, uint8_t value) {
        const iovec from{&value, 1};
        const iovec to{reinterpret_cast<void*>(address), 1};
        process_vm_writev(process.thread, &from, 1, &to, 1, 0);
      };
    }
    process.runtime = open_runtime(modules.find(*mapping->text), *mapping, context);
    return process.runtime != nullptr;
  }
  return false;
}

Runtime* Runtimes::visit(uint32_t pid, uint32_t thread, Nanos time) {
  const auto found = processes_.find(pid);
  if (found == processes_.end() || found->second.runtime == nullptr) return nullptr;
  Process& process = found->second;
  // The sampled thread may have ended since, and the main thread usually outlives it.
  process.thread = static_cast<int>(process.has_main_thread ? pid : thread);
  process.last_visit = time;
  process.memory.refresh();
  process.runtime->prepare(time);
  return process.runtime.get();
}

bool Runtimes::has_global_lock(uint32_t pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() && found->second.runtime != nullptr && found->second.runtime->has_global_lock();
}

Nanos Runtimes::due_after(Nanos time) const {
  constexpr Nanos kTimeToIdle = 250 * kMillisecond;
  Nanos due = kEndOfTime;
  for (const auto& [pid, process] : processes_) {
    if (process.runtime != nullptr && process.last_visit > time - kTimeToIdle)
      due = std::min(due, time + process.runtime->patience());
  }
  return due;
}

}  // namespace kymo::record
