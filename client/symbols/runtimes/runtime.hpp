// The interface to an interpreter or a virtual machine in another process, whose functions a native stack does not
// name. The process is never stopped: its structures are read while it runs, shortly after a sample was taken.
#pragma once

#include "client/symbols/native/unwinder.hpp"
#include "client/symbols/runtimes/remote_memory.hpp"

namespace kymo::symbols {

/// A line in a function of a language.
struct RuntimeFrame {
  std::string_view language;
  std::string_view function;
  std::string_view signature;
  std::string_view file;
  uint32_t first_line = 0;
  uint32_t line = 0;
};

/// Gives frames the addresses by which a stack has them, and observes each frame as a `runtime_frame` once.
class RuntimeFrames {
 public:
  explicit RuntimeFrames(Observe observe) : observe_(observe) {}

  uint64_t address_of(const RuntimeFrame& frame);

 private:
  Observe observe_;
  std::unordered_map<std::string, uint32_t> numbers_;
};

/// What a runtime works with.
struct RuntimeContext {
  uint32_t pid = 0;
  RemoteMemory& memory;
  RuntimeFrames& frames;
  Observe observe;
  Nanos period = kMillisecond;  // between samples
  bool shows_interpreter = false;
  /// Sets a byte in the process. Empty unless Kymo has launched it.
  std::function<void(uint64_t address, uint8_t value)> poke;
};

/// A thread's unwound stack.
struct NativeStack {
  uint32_t thread = 0;
  Nanos time = 0;  // of the sample
  Nanos age = 0;   // how long the thread may have run since
  const AddressSpace& space;
  std::span<const NativeFrame> frames;  // innermost first
  bool is_truncated = false;
  StackCopy copy;
  bool is_thread_start = false;  // it is the stack of a start routine, and no sample
};

class Runtime : public GeneratedCode {
 public:
  /// Is called before each stack is unwound.
  virtual void prepare(Nanos /*time*/) {}
  /// Appends the stack's addresses, innermost first, with the language's frames among the native ones.
  virtual void translate(const NativeStack& stack, std::vector<uint64_t>& addresses) = 0;
  virtual void forget_thread(uint32_t /*thread*/) {}
  /// How soon after a sample `translate` should be called.
  [[nodiscard]] virtual Nanos patience() const = 0;
  /// Whether all threads share a lock, which `lock_at` knows.
  [[nodiscard]] virtual bool has_global_lock() const { return false; }
  /// The name of the runtime's lock that has a futex at that address, or nothing.
  virtual std::string_view lock_at(uint64_t /*futex*/) { return {}; }
};

/// Whether the module has CPython or the HotSpot JVM in it.
bool has_runtime(const Module& module);
/// The runtime in a module that is mapped by `mapping`. Null, with a note, for a version that cannot be read.
std::unique_ptr<Runtime> open_runtime(Module& module, const Mapping& mapping, const RuntimeContext& context);

}  // namespace kymo::symbols
