#include "server/sources/events.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "server/sources/procfs.hpp"

namespace kymo::sources {
namespace {

/// Stands for a failed mmap, whose own EPERM would be taken for a refusal of the event.
constexpr int kNoLockedMemory = ENOBUFS;

size_t page_bytes() {
  return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

uint32_t count_cores() {
  return static_cast<uint32_t>(std::clamp<long>(sysconf(_SC_NPROCESSORS_CONF), 1, kMaxCores));
}

perf_event_attr event_for(Counter counter) {
  constexpr uint64_t kConfigs[] = {PERF_COUNT_SW_CPU_CLOCK,    PERF_COUNT_HW_CPU_CYCLES,    PERF_COUNT_HW_INSTRUCTIONS,
                                   PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_SW_PAGE_FAULTS};
  perf_event_attr event{};
  event.size = sizeof event;
  event.type =
      counter == Counter::cpu_clock || counter == Counter::page_faults ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
  event.config = kConfigs[static_cast<size_t>(counter)];
  event.sample_type = kCommonFields;
  event.sample_id_all = event.exclude_kernel = event.exclude_hv = event.exclude_callchain_kernel = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC_RAW;
  return event;
}

int EventSet::open(perf_event_attr& event, int thread, uint32_t core, const Subject& subject) {
  int number = static_cast<int>(syscall(SYS_perf_event_open, &event, thread, core, -1, PERF_FLAG_FD_CLOEXEC));
  if (number < 0) return errno;
  if (number < subject.lowest_descriptor) {
    const int low = std::exchange(number, fcntl(number, F_DUPFD_CLOEXEC, subject.lowest_descriptor));
    ::close(low);
    if (number < 0) return EMFILE;
  }
  if (descriptors_.push({number, core})) return 0;
  ::close(number);
  return ENOMEM;
}

// The rings belong to idle events of the calling thread, so that they outlast any of the subject's threads.
int EventSet::try_rings(perf_event_attr holder, RecordRing ring, size_t bytes, const Subject& subject) {
  holder.wakeup_watermark = static_cast<uint32_t>(bytes / 4);
  for (ring.core = 0; ring.core < count_cores(); ++ring.core) {
    const int error = open(holder, 0, ring.core, subject);
    if (error == ENODEV) continue;  // it is offline
    if (error != 0) return error;
    void* memory =
        mmap(nullptr, page_bytes() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptors_.end()[-1].number, 0);
    if (memory == MAP_FAILED) return kNoLockedMemory;
    ring.control = static_cast<perf_event_mmap_page*>(memory);
    ring.data = {static_cast<uint8_t*>(memory) + page_bytes(), bytes};
    if (!rings_.push(ring)) return ENOMEM;
  }
  return rings_.empty() ? ENODEV : 0;
}

int EventSet::open_rings(const perf_event_attr& event, uint32_t code, size_t most_bytes, int waker,
                         const Subject& subject) {
  constexpr size_t kLeastBytes = size_t{32} << 10U;
  if (count_cores() * (subject.threads.size() + 1) > subject.most_descriptors) return EMFILE;
  perf_event_attr holder = event_for(Counter::cpu_clock);
  holder.config = PERF_COUNT_SW_DUMMY;
  holder.disabled = holder.watermark = 1;
  const RecordRing ring{0, code, event.sample_type, static_cast<uint32_t>(std::popcount(event.sample_regs_user))};
  int error = kNoLockedMemory;
  for (size_t bytes = std::max(most_bytes, page_bytes());
       error == kNoLockedMemory && bytes >= std::max(kLeastBytes, page_bytes()); bytes /= 2) {
    error = try_rings(holder, ring, bytes, subject);
    if (error != 0) close();
  }
  for (const Descriptor& descriptor : descriptors_) {
    epoll_event wish{EPOLLIN, {}};
    epoll_ctl(waker, EPOLL_CTL_ADD, descriptor.number, &wish);
  }
  return error;
}

int EventSet::attach(perf_event_attr event, const Subject& subject) {
  const size_t cores = rings_.empty() ? count_cores() : rings_.size();
  const size_t before = descriptors_.size();
  int error = before + cores * subject.threads.size() > subject.most_descriptors ? EMFILE : 0;
  event.disabled = event.enable_on_exec = subject.starts_at_exec ? 1 : 0;
  event.inherit_thread = subject.follows_processes ? 0 : 1;
  for (const int thread : subject.threads) {
    event.inherit = thread != Subject::kEverything ? 1 : 0;
    for (uint32_t place = 0; place < cores && error == 0; ++place) {
      const uint32_t core = rings_.empty() ? place : rings_[place].core;
      error = open(event, thread, core, subject);
      if (error == EINVAL && event.inherit_thread != 0) {
        event.inherit_thread = 0;  // before Linux 5.13
        error = open(event, thread, core, subject);
      }
      if (error == 0 && !rings_.empty() &&
          ioctl(descriptors_.end()[-1].number, PERF_EVENT_IOC_SET_OUTPUT, descriptors_[place].number) != 0)
        error = errno;
      if (error == ESRCH || error == ENODEV) error = 0;  // the thread has ended, or the core is offline
    }
  }
  if (error == 0 && descriptors_.size() == before) error = ENODEV;
  if (error != 0) close();
  return error;
}

void EventSet::close() {
  for (const RecordRing& ring : rings_) munmap(ring.control, page_bytes() + ring.data.size());
  abandon();
}

void EventSet::abandon() {
  for (const Descriptor& descriptor : descriptors_) ::close(descriptor.number);
  descriptors_.shorten(0);
  rings_.shorten(0);
}

void EventSet::add_counts(std::span<uint64_t> counts) const {
  for (const Descriptor& descriptor : descriptors_) {
    uint64_t count = 0;
    if (read(descriptor.number, &count, sizeof count) == sizeof count) counts[descriptor.core] += count;
  }
}

bool is_filtered() {
  return number_in_file("/proc/self/status", "Seccomp:").value_or(0) != 0;
}

void note_refusal(Observe observe, uint32_t code, const char* what, int error, bool needs_privileges) {
  const auto say = [&](const char* why) { observe_note(observe, code, "%s: %s", what, why); };
  const auto paranoid = static_cast<int>(number_in_file("/proc/sys/kernel/perf_event_paranoid", "").value_or(0));
  const int enough = needs_privileges ? 0 : 2;
  if ((error == EACCES || error == EPERM) && paranoid > enough) {
    observe_note(observe, code,
                 "%s: perf events are refused at kernel.perf_event_paranoid %d; %d, or CAP_PERFMON, allows them", what,
                 paranoid, enough);
  } else if (error == EACCES || error == EPERM || error == ENOSYS) {
    say(is_filtered()
            ? "perf events are refused, probably by a seccomp filter; in Docker, --cap-add PERFMON allows them"
        : error == ENOSYS ? "perf events are refused by a kernel without CONFIG_PERF_EVENTS"
                          : "perf events are refused for a process that is another user's, or not dumpable; "
                            "CAP_PERFMON allows them");
  } else if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV) {
    say("this machine has no such counter; a virtual one needs its PMU switched on");
  } else if (error == kNoLockedMemory) {
    say("perf events are out of locked memory; raise kernel.perf_event_mlock_kb or `ulimit -l`");
  } else if (error == EMFILE) {
    say("perf events need a descriptor for each thread on each core; raise `ulimit -n`, or launch the program with "
        "kymo");
  } else {
    errno = error;
    observe_note(observe, code, "%s: perf events failed: %m", what);
  }
}

}  // namespace kymo::sources
