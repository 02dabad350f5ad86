#include "server/preload/sampler/sampler.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "server/observe/sources/launcher_socket.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/observe/sources/refusal.hpp"
#include "server/preload/sampler/crash_hooks.hpp"
#include "server/preload/sampler/environment.hpp"
#include "server/preload/sampler/node.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): other libraries have chosen these names.
extern "C" {
extern void* __libc_stack_end;
// A sanitizer that is linked into the program has its own ideas of signals and threads.
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_print_stack_trace();
// liburing makes its system calls itself, where no hook sees them.
[[gnu::weak, gnu::visibility("default")]] void io_uring_queue_init();
[[gnu::weak, gnu::visibility("default")]] int Py_IsInitialized();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace kymo::sampler {
namespace {

namespace timers = sources::cpu_timers;
using sources::SampleRing;

struct Process {
  bool is_prepared = false;
  std::atomic<bool> is_active = false;
  pid_t pid = 0;  // a child that has run no fork handlers has another
  sources::SamplerSettings settings;
  SampleRing ring;
  pthread_key_t thread_key = 0;
  std::atomic<uint32_t> drops_in_a_row = 0;
  // The signal stacks of threads that have ended. Mapping a new one would double the cost of starting a thread.
  std::array<std::atomic<uint8_t*>, 4> spare_stacks{};
};

struct Thread {
  uint32_t id = 0;
  uintptr_t stack_top = 0;
  size_t stack_bytes = 0;
  MutableBytes signal_stack;
};

constinit Process process;
constinit thread_local Thread this_thread;

/// Room for the kernel's signal frame, and for the program's handlers that ask for a signal stack without having one.
constexpr size_t kSignalStackBytes = size_t{192} << 10U;
/// At least a whole page, whatever the page size.
constexpr size_t kGuardBytes = size_t{64} << 10U;

bool has_timers() {
  return process.settings.samples != sources::TimerSamples::none;
}

void limit_timers(timers::Clock clock) {
  if (!is_sampling()) return;
  const int error = errno;
  if (clock == timers::Clock::none) process.is_active = false;
  // Perf events sample user code better.
  if (clock == timers::Clock::user && process.settings.samples == sources::TimerSamples::in_kernel)
    clock = timers::Clock::none;
  timers::limit_to(clock);
  process.ring.header().clock = timers::clock();
  errno = error;
}

void take_sample(const ucontext_t& context, Nanos weight, bool is_in_kernel) {
  // The launcher has been killed if the ring stays full for this many samples.
  constexpr uint32_t kMostDrops = 10'000;
  const timers::Clock limit =
      process.drops_in_a_row < kMostDrops ? process.ring.header().limit.load() : timers::Clock::none;
  if (limit < timers::clock()) limit_timers(limit);
  if (!is_in_kernel && process.settings.samples != sources::TimerSamples::all) return;

  const SampleRing::Entry entry{
      .is_in_kernel = static_cast<uint8_t>(is_in_kernel), .number = weight, .thread = this_thread.id};
  const bool is_written = process.ring.write_sample(entry, context, this_thread.stack_top, this_thread.stack_bytes);
  process.drops_in_a_row = is_written ? 0 : process.drops_in_a_row + 1;
}

/// Writes that the calling thread enters or leaves its start routine.
void write_routine(Observed kind, const RoutineEntry& at = {}) {
  constexpr size_t kOuterFramesBytes = 512;
  sources::SampleRegisters registers{};
#if defined(__x86_64__)
  const uintptr_t pointer = at.callers_stack - sizeof(uintptr_t);
  registers[6] = at.callers_frame;
  registers[7] = pointer;
  registers[8] = at.routine;
#else
  const uintptr_t pointer = registers[31] = at.callers_stack;
  registers[29] = at.callers_frame;
  registers[30] = at.return_address;
  registers[32] = at.routine;
#endif
  const bool has_stack = at.routine != 0 && this_thread.stack_top - pointer <= this_thread.stack_bytes;
  const bool needs_total = process.settings.samples == sources::TimerSamples::all;
  const SampleRing::Entry entry{
      .kind = kind,
      .time = now(),
      .number = needs_total ? read_clock(CLOCK_THREAD_CPUTIME_ID) : 0,
      .thread = this_thread.id,
      .bytes = static_cast<uint16_t>(has_stack ? std::min(this_thread.stack_top - pointer, kOuterFramesBytes) : 0)};
  // Without this record, the thread's unsampled time is only under no routine.
  static_cast<void>(
      process.ring.write(entry, std::span(registers).first(has_stack ? registers.size() : 0), [&](MutableBytes& room) {
        if (has_stack) std::memcpy(room.data(), reinterpret_cast<const void*>(pointer), room.size());
      }));
}

/// The launcher could read all this from /proc, but a short process has gone by then.
void describe_process(bool is_forked) {
  const Nanos time = now();
  const auto write = [&](Observed kind, int64_t number, std::span<const uint64_t> words, std::string_view text) {
    const SampleRing::Entry entry{.kind = kind,
                                  .time = time,
                                  .number = number,
                                  .thread = static_cast<uint32_t>(process.pid),
                                  .bytes = static_cast<uint16_t>(text.size())};
    // What does not fit is left to /proc.
    static_cast<void>(process.ring.write(
        entry, words, [&](MutableBytes& room) { std::copy(text.begin(), text.end(), room.begin()); }));
  };
  const bool has_perf_events = process.settings.samples != sources::TimerSamples::all;
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  write(Observed::named, 0, {}, name.data());
  if (!is_forked || !has_perf_events) {
    sources::CommandText command;
    write(Observed::command, getppid(), {}, sources::read_command(process.pid, command));
  }
  if (has_perf_events) return;
  sources::visit_code(process.pid, [&](const sources::CodeRange& range) {
    write(Observed::mapping, 0, std::array{range.start, range.end, range.offset}, range.path);
  });
}

/// Makes this process's ring, and hands it to the launcher. The process has one thread, so the descriptors that this
/// takes for a moment are in nobody's way.
bool open_ring(timers::Clock clock, bool is_forked) {
  process.pid = getpid();
  const size_t bytes = sizeof(sources::SampleRingHeader) + process.settings.ring_bytes;
  // Growing a memfd beyond this limit raises SIGXFSZ.
  rlimit file_size{};
  if (sources::count_seccomp_filters() != process.settings.seccomp_filters ||
      getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < bytes)
    return false;
  follow_time_namespace();
  const int file = memfd_create("kymo-samples", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file < 0) return false;
  void* memory = ftruncate(file, static_cast<off_t>(bytes)) == 0 && fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  int connection = -1;
  if (memory != MAP_FAILED) {
    process.ring = SampleRing({static_cast<uint8_t*>(memory), bytes});
    process.ring.header().limit = timers::Clock::total;
    process.ring.header().clock = clock;
    describe_process(is_forked);
    connection = sources::connect_to_launcher(process.settings.launcher, file, SOCK_NONBLOCK);
    if (connection < 0) munmap(memory, bytes);
  }
  close(file);
  if (connection >= 0) close(connection);
  return connection >= 0;
}

/// The child has the parent's ring and signal stack, and none of its timers.
void after_fork_in_child() {
  if (!is_sampling()) return;
  const int error = errno;
  timers::forget_threads();
  const timers::Clock limit = process.ring.header().limit;
  const timers::Clock clock = std::min(timers::clock(), limit);
  munmap(process.ring.memory().data(), process.ring.memory().size());
  const bool has_room = has_stack_room(sizeof(sources::CommandText));
  process.is_active = limit != timers::Clock::none && has_room && open_ring(clock, true);
  timers::limit_to(is_sampling() ? clock : timers::Clock::none);
  this_thread.id = static_cast<uint32_t>(process.pid);
  if (is_sampling()) write_routine(Observed::routine);
  timers::add_thread(process.pid);
  errno = error;
}

void spare_signal_stack() {
  const MutableBytes stack = std::exchange(this_thread.signal_stack, {});
  for (std::atomic<uint8_t*>& spare : process.spare_stacks) {
    if (uint8_t* none = nullptr; spare.compare_exchange_strong(none, stack.data())) return;
  }
  destroy_signal_stack(stack);
}

void end_thread(void* /*unused*/) {
  if (!is_sampling()) return;
  timers::remove_thread(static_cast<int>(this_thread.id));
  write_routine(Observed::routine_end);
  stack_t present{};
  const stack_t none{nullptr, SS_DISABLE, 0};
  raw_system_call(SYS_sigaltstack, 0, reinterpret_cast<long>(&present));
  if (present.ss_sp != this_thread.signal_stack.data() ||
      raw_system_call(SYS_sigaltstack, reinterpret_cast<long>(&none)) == 0)
    spare_signal_stack();
}

void start_sampling() {
  const std::optional<sources::SamplerSettings> settings = take_entries();
  if (!settings || &__sanitizer_print_stack_trace != nullptr || gettid() != getpid()) return;
  process.settings = *settings;
  timers::Clock clock = &io_uring_queue_init != nullptr ? settings->clock_with_io_uring : settings->clock;
  if (clock != timers::Clock::total && settings->samples == sources::TimerSamples::in_kernel)
    process.settings.samples = sources::TimerSamples::none;
  if (!has_timers()) clock = timers::Clock::none;
  if ((has_timers() && clock == timers::Clock::none) || !open_ring(clock, false) ||
      pthread_key_create(&process.thread_key, end_thread) != 0 ||
      pthread_atfork(nullptr, nullptr, after_fork_in_child) != 0 ||
      (has_timers() && !timers::start(clock, settings->period, take_sample)))
    return;
  process.is_active = true;
  catch_crashes();
  // The ring is all but empty.
  if (request_perf_map_of_node())
    static_cast<void>(process.ring.write({.kind = Observed::jit, .time = now()}, {}, [](MutableBytes&) {}));

  // The kernel keeps other mappings at least this far from the main thread's stack, or as far as its limit.
  constexpr rlim_t kStackGap = rlim_t{128} << 20U;
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  if (const MutableBytes signal_stack = create_signal_stack(); !signal_stack.empty())
    begin_thread(signal_stack, reinterpret_cast<uintptr_t>(__libc_stack_end), std::min(stack.rlim_cur, kStackGap));
}

/// Gives the launcher the exiting thread's CPU time, which /proc will have lost by its next look.
[[gnu::destructor]] void note_exit() {
  if (is_sampling() && process.settings.samples == sources::TimerSamples::all && this_thread.id != 0 &&
      getpid() == process.pid)
    write_routine(Observed::routine_end);
}

}  // namespace

[[gnu::constructor]] void prepare() {
  if (process.is_prepared) return;
  process.is_prepared = true;
  const int error = errno;
  start_sampling();
  errno = error;
}

bool is_sampling() {
  return process.is_active;
}

void write_crash(int signal, const ucontext_t& context) {
  if (!is_sampling() || getpid() != process.pid) return;
  // With a full ring, the crash has no stack.
  static_cast<void>(process.ring.write_sample(
      {.kind = Observed::crash, .number = signal, .thread = static_cast<uint32_t>(gettid())}, context));
  if (&Py_IsInitialized == nullptr) return;
  // The launcher reads Python's frames from this process's memory, and then lowers the limit.
  const timespec pause = to_timespec(kMillisecond);
  for (const Nanos deadline = now() + kSecond; process.ring.header().limit != timers::Clock::none && now() < deadline;)
    nanosleep(&pause, nullptr);
}

bool has_stack_room(size_t bytes) {
  constexpr size_t kOwnBytes = size_t{32} << 10U;
  const size_t used = this_thread.stack_top - reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return used < this_thread.stack_bytes && this_thread.stack_bytes - used > kOwnBytes + bytes;
}

void stop() {
  if (is_sampling() && getpid() == process.pid) limit_timers(timers::Clock::none);
}

void prepare_for_io_uring() {
  prepare();
  if (is_sampling() && getpid() == process.pid) limit_timers(process.settings.clock_with_io_uring);
}

MutableBytes create_signal_stack() {
  for (std::atomic<uint8_t*>& spare : process.spare_stacks) {
    if (uint8_t* stack = spare.exchange(nullptr)) return {stack, kSignalStackBytes};
  }
  const int error = errno;
  void* memory = mmap(nullptr, kGuardBytes + kSignalStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory != MAP_FAILED) mprotect(memory, kGuardBytes, PROT_NONE);
  errno = error;
  if (memory == MAP_FAILED) return {};
  return {static_cast<uint8_t*>(memory) + kGuardBytes, kSignalStackBytes};
}

void destroy_signal_stack(MutableBytes stack) {
  munmap(stack.data() - kGuardBytes, kGuardBytes + stack.size());
}

MutableBytes own_signal_stack() {
  return this_thread.signal_stack;
}

void begin_thread(MutableBytes signal_stack, uintptr_t stack_top, size_t stack_bytes, const RoutineEntry& entry) {
  // A child of a raw clone shares its parent's ring.
  if (!is_sampling() || getpid() != process.pid) return;
  const int error = errno;
  this_thread = {static_cast<uint32_t>(gettid()), stack_top, stack_bytes, signal_stack};
  stack_t present{};
  const stack_t own{signal_stack.data(), 0, signal_stack.size()};
  raw_system_call(SYS_sigaltstack, 0, reinterpret_cast<long>(&present));
  if (present.ss_flags == SS_DISABLE) raw_system_call(SYS_sigaltstack, reinterpret_cast<long>(&own));
  pthread_setspecific(process.thread_key, &process);
  write_routine(Observed::routine, entry);
  timers::add_thread(static_cast<int>(this_thread.id));
  errno = error;
}

}  // namespace kymo::sampler
