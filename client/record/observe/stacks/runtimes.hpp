// Finds the interpreter or virtual machine of each observed process, and gives it access to that process's memory.
#pragma once

#include "client/namespaces.hpp"
#include "client/symbols/runtimes/runtime.hpp"

namespace kymo::record {

class Runtimes {
 public:
  struct Options {
    Nanos period = kMillisecond;
    bool shows_interpreter = false;
    bool is_launched = false;
  };

  /// `observe` gets the frames' names, threads' names and notes.
  explicit Runtimes(Observe observe) : observe_(observe), frames_(observe) {}

  Options options;

  /// Follows deaths and exec.
  void take(const Observation& observation);
  /// Looks for a runtime among the modules of a stack, unless the process is known to have one. Returns true if it has
  /// found one.
  bool detect(uint32_t pid, uint32_t thread, const AddressSpace& space, std::span<const NativeFrame> frames,
              Modules& modules);
  /// The process's runtime, ready to read the thread's present state. Null if it has none.
  Runtime* visit(uint32_t pid, uint32_t thread, Nanos time);
  [[nodiscard]] bool has_global_lock(uint32_t pid) const;
  /// How soon after `time` the samples are to be taken in, for those runtimes that have just been running.
  [[nodiscard]] Nanos due_after(Nanos time) const;

 private:
  struct Process {
    explicit Process(uint32_t first_thread);

    int thread;  // a living one, through which the memory is read
    bool has_main_thread = true;
    RemoteMemory memory;
    std::unique_ptr<Runtime> runtime;  // null if it cannot be read
    Nanos last_visit = kStartOfTime;
  };

  Observe observe_;
  RuntimeFrames frames_;
  std::map<uint32_t, Process> processes_;                     // by pid
  std::unordered_map<const std::string*, bool> has_runtime_;  // by module
};

}  // namespace kymo::record
