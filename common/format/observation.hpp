// The specification of the `observations` chunk: context switches, samples and other facts that the system reports
// about a program.
//
// A stream's observations come roughly in order of time, and say only what was seen. The client works out the rest: who
// ran where, for how long, and in which functions. So one implementation in the client serves both observers, the
// server and the client's own watcher, and can be tested on invented events.
//
//   observation  uint Observed, int time less the previous one in the chunk, uint pid, uint thread, uint core,
//                uint code, int number, text, uint count, and that many addresses, each an int less the one before it
//   ObserveOptions, in a hello: uint samples per second, uint a bit for each Counter, uint a bit for each Chart,
//                uint has_chosen_charts, uint wall
//   module       a file of machine code, as a text: its build id in hexadecimal, a space, and its path. A file without
//                a build id has an `x` and a hash in its place, and one that could not be read a `?`.
//                An address in a module is one of its own, as its symbols have them
#pragma once

#include <array>

#include "common/base/bytes.hpp"
#include "common/base/plain.hpp"
#include "common/base/time.hpp"

namespace kymo {

constexpr uint32_t kMaxCores = 8192;
constexpr uint32_t kNoCore = kMaxCores;
constexpr size_t kMaxSampleDepth = 1024;

/// As a sample's only address: CPU time that is known to have been used, and that nothing else can place.
constexpr uint64_t kUnsampledAddress = 2;
/// A stack never has the kernel's real addresses. A kernel frame is this plus the number of a `kernel_function`, or
/// plus 0 for kernel code without a name.
constexpr uint64_t kKernelFrames = 0xffffffff'00000000;
constexpr uint32_t kMaxKernelFunctions = 1U << 22U;

constexpr bool is_kernel_frame(uint64_t address) {
  return address - kKernelFrames < kMaxKernelFunctions;
}

/// A frame of an interpreter or a virtual machine is this plus the number of a `runtime_frame`.
constexpr uint64_t kRuntimeFrames = 0xfffffffe'00000000;
constexpr uint32_t kMaxRuntimeFrames = 1U << 21U;

constexpr bool is_of_runtime(uint64_t address) {
  return address - kRuntimeFrames < kMaxRuntimeFrames;
}

/// The name of the server's own thread, which is left out of a program's samples.
constexpr const char* kServerThreadName = "kymo-server";
/// The kernel keeps only this many bytes of the name of a thread or process.
constexpr size_t kKernelsLongestName = 15;

/// What a sample can be taken on.
enum class Counter : uint8_t { cpu_clock, cycles, instructions, cache_misses, branch_misses, page_faults };
inline constexpr std::array kCounterNames{"cpu-clock",    "cycles",        "instructions",
                                          "cache-misses", "branch-misses", "page-faults"};

enum class Chart : uint8_t { cpu, memory, faults, switches, io, cycles, instructions, cache_misses, branch_misses };
inline constexpr std::array kChartNames{"cpu",    "memory",       "faults",       "switches",     "io",
                                        "cycles", "instructions", "cache-misses", "branch-misses"};

constexpr uint32_t bit_of(auto member) {
  return 1U << static_cast<unsigned>(member);
}

/// Reads words with commas between them as a bit for each. "none" is 0. Returns false for a word that is not listed.
bool read_bits(std::string_view text, std::span<const char* const> words, uint32_t& bits);

/// What a client would like to be observed.
struct ObserveOptions {
  static constexpr uint32_t kUsualRate = 1000;
  static constexpr uint32_t kGreatestRate = 20'000;
  static constexpr uint32_t kAllCharts = (1U << kChartNames.size()) - 1;

  uint32_t rate = 0;  // samples per second; 0 for none
  uint32_t counters = bit_of(Counter::cpu_clock);
  uint32_t charts = kAllCharts;
  bool has_chosen_charts = false;  // the user chose them, so a missing chart is worth a warning
  bool wall = false;

  [[nodiscard]] Nanos period() const { return kSecond / rate; }
  void write(auto& out) const {
    for (const uint32_t number : {rate, counters, charts}) out.put_uint(number);
    for (const bool flag : {has_chosen_charts, wall}) out.put_uint(flag);
  }
  static ObserveOptions read(ByteReader& in) {
    return {std::min(in.get_uint32(), kGreatestRate), in.get_uint32(), in.get_uint32(), in.get_uint() != 0,
            in.get_uint() != 0};
  }
};

/// What a `value` observation measures. The first three are hundredths of a percent of the machine, memory is bytes,
/// and the others are rates per second.
enum class Gauge : uint8_t {
  load,
  idle,
  kernel,
  memory,
  faults,
  switches,
  read,
  written,
  cycles,
  instructions,
  cache_misses,
  branch_misses
};

enum class Observed : uint8_t {
  // code: kWall, kSwitches and the other flags of a setup; number: the sampling period; core: one more than the highest
  // core's number;
  // addresses: the cores that are online, or none if all are
  setup = 1,
  note = 2,  // text: what is refused or missing, and why; code: kWarning
  lost = 3,  // number: records that the kernel dropped
  // Threads. code: kForeign for those of other programs.
  found = 4,  // the thread existed before observing began; text: its name; code: kRunning, on that core
  born = 5,   // number: its parent's pid << 32 | its parent thread
  named = 6,  // text; code: kExec
  died = 7,
  switch_in = 8,
  preempted = 9,
  blocked = 10,
  seen = 11,  // code: kRunning, on that core; number: 1 for a look from outside, and 0 at the edge of a zone
  // Code. addresses: start and end; of a mapping also what is added to its module's own addresses.
  mapping = 12,  // text: the module
  jit = 13,      // text: the function; code: kDated
  // Stacks. addresses: innermost first, each within an instruction; a last one of 0 says that more are missing.
  sample = 14,  // code: a Counter, or kOfCore; number: its weight
  // The stack of a blocked thread, which holds until the thread runs again. text: the system call, if there is one,
  // and perhaps a space and the file, pipe or socket
  waiting = 15,
  // The machine.
  value = 16,      // code: a Gauge, of one core or of all; it holds from this time on
  interrupt = 17,  // text: its name
  interrupt_end = 18,
  unobserved = 19,  // the thread lives on, but the kernel tells no more of it

  // The thread's totals so far, where its switches are not observed. number: its CPU time; addresses: the time that it
  // has waited for a core, and its time in the kernel, each if known; code: kRunning, on that core, kFromBirth,
  // kScheduled and kTimer
  cpu_time = 20,
  // The thread enters its start routine, whose stack is in the addresses, or leaves it. A main thread has no addresses.
  // code: kTimer
  routine = 21,
  routine_end = 22,
  kernel_function = 23,  // number: from 1 on; text: its name
  // The core's ring was full, so its records are missing from this time until the time `number`. code: kSwitches for
  // the ring of switches, or else 0 for that of CPU-clock samples
  overflow = 24,
  // The thread is woken. number: the waker's pid << 32 | its thread, or 0 if it was not one of the observed threads;
  // text: by what means, such as "futex"
  woken = 25,
  // text: a process's command line, with a zero byte after each argument; number: its parent's pid, or 0;
  // code: its rank in an MPI or Slurm job + 1, or 0 if that is not known
  command = 26,
  // number: from 1 on; text: the language, the function, its signature and its file, with a zero byte after each.
  // Native code that another profiler has named has no language, and then its module as a fifth part;
  // addresses: the function's first line, and the frame's line
  runtime_frame = 27,
  lock_wait = 28,  // text: the lock that the thread is blocked on, until it runs again
  crash = 29,      // number: the signal that is about to end the process; addresses: the thread's stack
  // Says what the samples with this code are of, in place of a Counter. text: the event's name; number: 1 if their
  // weights are nanoseconds, as those of the code 0 always are
  sampled_event = 30,
};

struct Observation {
  static constexpr uint32_t kWall = 1;      // blocked threads count too
  static constexpr uint32_t kSwitches = 2;  // every context switch is observed, and is to be shown
  // With one of these three, CPU-clock samples from the setup's time on only divide up the total that switches or
  // `cpu_time` give. They say where samples come from.
  static constexpr uint32_t kSamplesAll = 4;     // perf events, in user and kernel code
  static constexpr uint32_t kSamplesUser = 8;    // perf events in user code, and timers, if any, in the kernel
  static constexpr uint32_t kSamplesTimed = 16;  // only timers, if any
  static constexpr uint32_t kAccounted = kSamplesAll | kSamplesUser | kSamplesTimed;
  static constexpr uint32_t kPolled = 32;  // there are `cpu_time` observations, and no switches
  static constexpr uint32_t kWarning = 1;
  static constexpr uint32_t kForeign = 1;
  static constexpr uint32_t kRunning = 2;
  static constexpr uint32_t kExec = 4;
  static constexpr uint32_t kFromBirth = 4;  // all of the thread's totals fall within the recording
  static constexpr uint32_t kScheduled = 8;  // the thread's schedule is to be made from its totals
  static constexpr uint32_t kDated = 1;      // the time is when the code was made, and not when its name was read
  /// A sample of the CPU clock, by a clock that also runs while the thread does not.
  static constexpr uint32_t kOfCore = 256;
  static constexpr uint32_t kTimer = 1;  // the thread has a timer that samples its time in the kernel

  Observed kind{};
  Nanos time = 0;
  uint32_t pid = 0;
  uint32_t thread = 0;
  uint32_t core = kNoCore;
  uint32_t code = 0;
  int64_t number = 0;
  std::string_view text;
  std::span<const uint64_t> addresses;

  /// `previous` is the time of the previous observation in the chunk, or 0.
  void write(auto& out, Nanos previous) const {
    out.put_uint(static_cast<uint8_t>(kind));
    out.put_int(time - previous);
    for (const uint32_t field : {pid, thread, core, code}) out.put_uint(field);
    out.put_int(number);
    out.put_text(text);
    out.put_uint(addresses.size());
    uint64_t last = 0;
    for (const uint64_t address : addresses) out.put_int(static_cast<int64_t>(address - std::exchange(last, address)));
  }
  /// The addresses go into `room`, and the text points into the bytes.
  static Observation read(ByteReader& in, Nanos previous, std::array<uint64_t, kMaxSampleDepth>& room);
};

using Observe = Callback<const Observation&>;

/// Observes a `note`. `%m` is the text for errno.
__attribute__((format(printf, 3, 4))) void observe_note(Observe observe, uint32_t code, const char* format, ...);

/// Gathers observations for one chunk.
class ObservationWriter {
 public:
  /// Call `finish` once the writer holds this much. At twice this size, `add` drops observations and counts them as
  /// lost.
  static constexpr size_t kEnoughBytes = size_t{128} << 10U;

  ObservationWriter() = default;
  ~ObservationWriter() { bytes_.release(); }
  ObservationWriter(const ObservationWriter&) = delete;
  ObservationWriter& operator=(const ObservationWriter&) = delete;

  void add(const Observation& observation);
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t chunk_bound() const;
  /// Appends the chunk, and starts the next.
  void finish(uint64_t sequence, Nanos until, ByteWriter& out);

 private:
  Storage<uint8_t> bytes_;
  size_t size_ = 0;
  Nanos time_ = 0;
  int64_t dropped_ = 0;
};

}  // namespace kymo
