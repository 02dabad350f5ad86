#include "server/observe/sources/kernel.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "server/observe/sources/procfs.hpp"
#include "server/observe/sources/return_address.hpp"

namespace kymo::sources {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kRegisters = 0xff01ff;  // ax to ip, and r8 to r15
#elif defined(__aarch64__)
constexpr uint64_t kRegisters = 0x1ffffffff;  // x0 to x30, sp and pc
#else
constexpr uint64_t kRegisters = 0;
#endif

constexpr int kEveryThread[] = {Subject::kEverything};

perf_event_attr thread_event() {
  perf_event_attr event = event_for(Counter::cpu_clock);
  event.config = PERF_COUNT_SW_DUMMY;
  event.context_switch = 1;
  event.task = event.comm = event.comm_exec = 1;
  return event;
}

}  // namespace

int Kernel::open_rings(uint32_t code, const perf_event_attr& event, const Subject& subject, size_t ring_bytes) {
  if (waker_ < 0) {
    const int low = epoll_create1(EPOLL_CLOEXEC);
    if (low < 0) return errno;
    waker_ = fcntl(low, F_DUPFD_CLOEXEC, subject.lowest_descriptor);
    ::close(low);
    if (waker_ < 0) return EMFILE;
  }
  return sets_[code].open_rings(event, code, ring_bytes, waker_, subject);
}

int Kernel::attach(uint32_t code, const perf_event_attr& event, const Subject& subject) {
  events_[code] = event;
  return sets_[code].attach(event, subject);
}

int Kernel::reserve_thread_rings(const Subject& subject) {
  return open_rings(kThreads, thread_event(), subject, size_t{64} << 10U);
}

int Kernel::watch_threads(const Subject& subject, size_t ring_bytes) {
  sets_[kThreads].close();
  perf_event_attr event = thread_event();
  event.mmap = event.mmap2 = 1;
  // The machine's events have these already.
  if (sets_[kMachine].is_open()) event.context_switch = event.comm = event.comm_exec = 0;
  const int error = open_rings(kThreads, event, subject, ring_bytes);
  return error != 0 ? error : attach(kThreads, event, subject);
}

int Kernel::watch_machine(size_t ring_bytes) {
  const int error = open_rings(kMachine, thread_event(), {kEveryThread}, ring_bytes);
  return error != 0 ? error : sets_[kMachine].attach(thread_event(), {kEveryThread});
}

int Kernel::sample(const Subject& subject, Counter counter, uint32_t rate, Stacks stacks, size_t ring_bytes) {
  // The client unwinds a copied stack at once and keeps only addresses, so none of the program's data is saved.
  constexpr size_t kMostStackBytes = size_t{60} << 10U;  // a record has less than 64 KiB
  constexpr size_t kLeastSamplesARing = 8;
  const auto code = static_cast<uint32_t>(counter);
  perf_event_attr event = event_for(counter);
  // The kernel throttles a clock that is faster than this, and refuses any other event.
  const int64_t greatest_rate = number_in_file("/proc/sys/kernel/perf_event_max_sample_rate", "").value_or(rate);
  rate = static_cast<uint32_t>(std::clamp<int64_t>(greatest_rate, 1, rate));
  event.freq = counter != Counter::cpu_clock ? 1 : 0;
  event.sample_period = event.freq != 0 ? rate : static_cast<uint64_t>(kSecond / rate);
  event.sample_type |=
      stacks == Stacks::copied ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : PERF_SAMPLE_CALLCHAIN;
  if (stacks == Stacks::copied) event.sample_regs_user = kRegisters;
  if (may_sample_kernel()) {
    event.exclude_kernel = event.exclude_callchain_kernel = 0;
    event.exclude_callchain_user = stacks == Stacks::copied ? 1 : 0;
    event.sample_type |= PERF_SAMPLE_CALLCHAIN;
  }
  // On a switch between two threads whose events were all inherited together, the kernel swaps the events rather than
  // stop and start them. That is much cheaper, but a period that one thread has begun ends in the other. Where the
  // kernel's time is inferred from missing samples, or nobody calls `separate`, it must be prevented. From Linux 6.12
  // on, a sample that includes its event's count does that.
  if (event.exclude_kernel != 0 || stacks == Stacks::followed) {
    perf_event_attr counted = event;
    counted.sample_type |= PERF_SAMPLE_READ;
    counted.inherit = 1;
    if (is_accepted(counted)) {
      event.sample_type = counted.sample_type;
    } else if (!separators_.is_open()) {
      separate(subject);
    }
  }
  if (const int error = open_rings(code, event, subject, ring_bytes)) return error;
  if (stacks == Stacks::copied)
    event.sample_stack_user =
        static_cast<uint32_t>(std::min(sets_[code].rings()[0].data.size() / kLeastSamplesARing, kMostStackBytes));
  return attach(code, event, subject);
}

void Kernel::separate(const Subject& subject) {
  perf_event_attr separator = event_for(Counter::cpu_clock);
  separator.config = PERF_COUNT_SW_DUMMY;
  separators_.attach_uninherited(separator, subject);
}

int Kernel::trace(std::span<const uint64_t> tracepoints, size_t ring_bytes) {
  perf_event_attr event = event_for(Counter::cpu_clock);
  event.type = PERF_TYPE_TRACEPOINT;
  event.sample_period = 1;
  event.sample_type |= PERF_SAMPLE_RAW;
  event.exclude_kernel = 0;
  int error = open_rings(kTracepoint, event, {kEveryThread}, ring_bytes);
  for (size_t index = 0; index < tracepoints.size() && error == 0; ++index) {
    event.config = tracepoints[index];
    error = sets_[kTracepoint].attach(event, {kEveryThread});
  }
  return error;
}

int Kernel::trace_wakeups(const Subject& subject, uint64_t waking, uint64_t packet, size_t ring_bytes) {
  // Each frame costs the waker some 100 ns, and a chain through the network stack has forty.
  constexpr uint16_t kMostFrames = 12;
  perf_event_attr event = event_for(Counter::cpu_clock);
  event.type = PERF_TYPE_TRACEPOINT;
  event.sample_period = 1;
  event.exclude_kernel = 0;
  event.config = packet;
  if (packet != 0 && open_rings(kPackets, event, subject, ring_bytes / 2) == 0) attach(kPackets, event, subject);

  event.config = waking;
  event.sample_type |= PERF_SAMPLE_RAW;
  if (open_rings(kAllWakeups, event, {kEveryThread}, ring_bytes) == 0) sets_[kAllWakeups].attach(event, {kEveryThread});

  event.sample_type |= PERF_SAMPLE_CALLCHAIN;
  event.sample_max_stack = kMostFrames;
  event.exclude_callchain_kernel = 0;
  event.exclude_callchain_user = 1;
  sets_[kWakeups].set_filter("!(common_flags & 0x58)");  // in no hard, soft or non-maskable interrupt
  const int error = open_rings(kWakeups, event, subject, ring_bytes);
  return error != 0 ? error : attach(kWakeups, event, subject);
}

void Kernel::add_threads(const Subject& subject) {
  for (uint32_t code = 0; code < sets_.size(); ++code) {
    if (events_[code].size != 0 && sets_[code].is_open()) sets_[code].attach_more(events_[code], subject);
  }
}

bool Kernel::sample_whole_core(uint32_t core, bool is_whole) {
  constexpr auto kClock = static_cast<size_t>(Counter::cpu_clock);
  if (!is_whole) {
    sets_[kClock].narrow(core);
    return true;
  }
  perf_event_attr event = events_[kClock];
  event.exclude_idle = 1;
  // This clock runs on while threads sleep, so a round period would keep step with the kernel's tick and the program's
  // timers.
  event.sample_period += event.sample_period / 97;
  return sets_[kClock].widen(event, core);
}

void Kernel::stop_sampling() {
  separators_.close();
  for (EventSet& set : std::span(sets_).first(kThreads)) set.close();
}

void Kernel::close() {
  for (EventSet& set : sets_) set.close();
  abandon();
}

void Kernel::abandon() {
  for (EventSet& set : sets_) set.abandon();
  separators_.abandon();
  if (waker_ >= 0) ::close(std::exchange(waker_, -1));
}

size_t Kernel::descriptors() const {
  size_t count = separators_.descriptors();
  for (const EventSet& set : sets_) count += set.descriptors();
  return count;
}

void Kernel::drain(Nanos until, Callback<const Record&> visit) {
  rings_.shorten(0);
  // At equal times, a thread is born and its code is mapped before it is sampled.
  for (size_t code = sets_.size(); code-- != 0;) {
    for (const RecordRing& ring : sets_[code].rings()) rings_.push(ring);
  }
  order_.drain({rings_.begin(), rings_.size()}, until, [&](const Record& record) {
    if (record.observation.kind == Observed::lost) {
      Observation lost = record.observation;
      lost.number =
          static_cast<int64_t>(sets_[lost.code].take_lost_record(lost.core, static_cast<uint64_t>(lost.number)));
      return visit({lost});
    }
    if (record.observation.kind != Observed::overflow) return throttling_.take(record, visit);
    Record overflow = record;
    const uint32_t code = record.observation.code;
    const bool is_of_switches = code == (sets_[kMachine].is_open() ? kMachine : kThreads);
    overflow.observation.code = is_of_switches ? Observation::kSwitches : 0;
    if (is_of_switches || code == static_cast<uint32_t>(Counter::cpu_clock)) visit(overflow);
  });
  for (EventSet& set : sets_) set.find_losses(until, visit);
}

bool may_sample_kernel() {
  perf_event_attr event = event_for(Counter::cpu_clock);
  event.exclude_kernel = 0;
  return is_accepted(event);
}

size_t put_user_frames(std::span<const uint64_t> chain, std::span<uint64_t> room) {
  size_t count = 0;
  for (const uint64_t address : user_part_of(chain)) {
    // A return address is just after the call, and may be in the next function.
    if (address > 1 && count < room.size()) {
      room[count] = strip_signature(address) - (count != 0 ? 1 : 0);
      ++count;
    }
  }
  return count;
}

}  // namespace kymo::sources
