// What libkymo-sampler.so, inside a program, shares with the `kymo` that launched it: the settings that it is given,
// and the ring through which one process's threads pass their samples. Both sides are of one build. A server shares
// such a ring with a client that has joined it by its pid.
#pragma once

#include <atomic>
#include <optional>

#include "server/observe/sources/cpu_timers.hpp"
#include "server/observe/sources/records.hpp"

namespace kymo::sources {

/// The last entry of a sampled program's environment, after one for LD_PRELOAD. The library removes both at once.
constexpr std::string_view kSamplerEntry = "KYMO_SAMPLER=";

/// Which of the timers' samples the launcher needs. Perf events give it the others.
enum class TimerSamples : uint8_t { none, in_kernel, all };

/// The value of that entry is these fields in order, with spaces between them.
struct SamplerSettings {
  Nanos period = 0;
  cpu_timers::Clock clock{};
  cpu_timers::Clock clock_with_io_uring{};
  int64_t seccomp_filters = 0;  // the launcher has tried the library's system calls under this many filters
  size_t ring_bytes = 0;        // a power of two
  TimerSamples samples{};
  std::string_view launcher;  // SOCKET:TOKEN
};

/// Among the `counters` of a client's ObserveOptions: asks a server for a ring with its timers' samples of the kernel.
/// The client is on the same machine, and finds the ring among the descriptors of the server's thread.
constexpr uint32_t kSharedKernelSamples = 1U << 31U;

/// In the order of perf events.
#if defined(__x86_64__)
using SampleRegisters = std::array<uint64_t, 17>;
#else
using SampleRegisters = std::array<uint64_t, 33>;
#endif

/// The start of a ring's memory. The records follow.
struct alignas(64) SampleRingHeader {
  std::atomic<uint64_t> head;            // bytes that writers have reserved
  std::atomic<uint64_t> tail;            // bytes that the reader is done with
  std::atomic<cpu_timers::Clock> limit;  // the reader lowers this
  std::atomic<cpu_timers::Clock> clock;  // what the timers count
};

/// A ring in shared memory. It has many writers, which never wait and may be signal handlers, and one reader, which
/// trusts nothing in it.
class SampleRing {
 public:
  static constexpr size_t kMostStackBytes = size_t{60} << 10U;

  /// A record's fixed part. Its words and then its bytes follow.
  ///
  /// - named: the bytes are the name of the process, which has just started.
  /// - command: the number is the parent's pid, and the bytes are the command line.
  /// - mapping: the words are its start, end and offset in the file, and the bytes are the path.
  /// - sample: the number is the weight, the words are registers in perf events' order, and the bytes are the stack.
  /// - crash: the same, with the signal as the number.
  /// - routine: the same at the start routine's entry, with the CPU time as the number. A main thread has no stack.
  /// - routine_end: the number is the CPU time.
  /// - jit: the process will write a perf map only for the launcher, which is to delete it.
  struct Entry {
    uint64_t seal = 0;  // is written last
    uint32_t size = 0;  // of the whole record
    Observed kind{};    // 0 fills the rest of the ring
    uint8_t is_in_kernel = 0;
    Nanos time = 0;
    int64_t number = 0;
    uint32_t thread = 0;
    uint16_t words = 0;
    uint16_t bytes = 0;
  };

  constexpr SampleRing() = default;
  /// `memory` is the header and a power of two of bytes.
  explicit SampleRing(MutableBytes memory) : memory_(memory) {}

  [[nodiscard]] MutableBytes memory() const { return memory_; }
  [[nodiscard]] SampleRingHeader& header() const { return *reinterpret_cast<SampleRingHeader*>(memory_.data()); }
  [[nodiscard]] size_t free_bytes() const { return data().size() - (header().head - header().tail); }

  /// Appends a record, unless the ring is full. `fill` is given room for `entry.bytes` bytes, and may shorten it.
  [[nodiscard]] bool write(Entry entry, std::span<const uint64_t> words, Callback<MutableBytes&> fill) const;

  /// Appends a sample, or a crash, with a copy of the interrupted stack. That is cheaper if the stack is known to be
  /// mapped for `stack_bytes` below `stack_top`.
  [[nodiscard]] bool write_sample(Entry entry, const ucontext_t& context, uintptr_t stack_top = 0,
                                  size_t stack_bytes = 0) const;

  /// Visits the finished records in order, and frees their room. Each is first copied to `copy`. Its pid is 0.
  void drain(Storage<uint8_t>& copy, Callback<const Record&> visit) const;

 private:
  [[nodiscard]] MutableBytes data() const { return memory_.subspan(sizeof(SampleRingHeader)); }
  void publish(uint64_t position, Entry entry) const;

  MutableBytes memory_;
};

}  // namespace kymo::sources
