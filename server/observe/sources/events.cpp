#include "server/observe/sources/events.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

namespace kymo::sources {
namespace {

size_t page_bytes() {
  return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

/// Sets perf_event_attr::inherit_thread, which the kernel's headers lack before Linux 5.13. It is bit 35 of the flags
/// that follow `read_format`.
void set_inherit_thread(perf_event_attr& event, bool is_set) {
  constexpr size_t kBit = 35;
  uint8_t& flags =
      reinterpret_cast<uint8_t*>(&event)[offsetof(perf_event_attr, read_format) + sizeof(uint64_t) + kBit / 8];
  flags = static_cast<uint8_t>((flags & ~(1U << kBit % 8)) | (is_set ? 1U << kBit % 8 : 0));
}

}  // namespace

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

bool is_accepted(perf_event_attr event) {
  event.disabled = 1;
  const auto number = static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  return number >= 0 && close(number) == 0;
}

int EventSet::open(perf_event_attr& event, int thread, uint32_t core, const Subject& subject) {
  event.read_format = has_loss_counts_ ? kFormatLost : 0;
  int number =
      static_cast<int>(syscall(SYS_perf_event_open, &event, thread, static_cast<int>(core), -1, PERF_FLAG_FD_CLOEXEC));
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
  const CoreSet online = online_cores();
  for (ring.core = 0; ring.core < kMaxCores; ++ring.core) {
    if (!online[ring.core]) continue;
    int error = open(holder, 0, ring.core, subject);
    if (error == EINVAL && rings_.empty() && std::exchange(has_loss_counts_, false))
      error = open(holder, 0, ring.core, subject);  // before Linux 6.0
    if (error == ENODEV) continue;                  // it has just gone offline
    if (error != 0) return error;
    void* memory =
        mmap(nullptr, page_bytes() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptors_.end()[-1].number, 0);
    if (memory == MAP_FAILED) return kNoLockedMemory;
    ring.control = static_cast<perf_event_mmap_page*>(memory);
    ring.data = {static_cast<uint8_t*>(memory) + page_bytes(), bytes};
    ring.has_loss_counts = has_loss_counts_;
    if (!rings_.push(ring) || !losses_.push({})) return ENOMEM;
  }
  return rings_.empty() ? ENODEV : 0;
}

int EventSet::open_rings(const perf_event_attr& event, uint32_t code, size_t most_bytes, int waker,
                         const Subject& subject) {
  constexpr size_t kLeastBytes = size_t{32} << 10U;
  if (online_cores().count() * (subject.threads.size() + 1) > subject.most_descriptors) return EMFILE;
  perf_event_attr holder = event_for(Counter::cpu_clock);
  holder.config = PERF_COUNT_SW_DUMMY;
  holder.disabled = holder.watermark = 1;
  const RecordRing ring{0, code, event.sample_type, static_cast<uint32_t>(std::popcount(event.sample_regs_user))};
  has_loss_counts_ = true;
  int error = kNoLockedMemory;
  for (size_t bytes = std::max(most_bytes, page_bytes());
       error == kNoLockedMemory && bytes >= std::max(kLeastBytes, page_bytes()); bytes /= 2) {
    error = try_rings(holder, ring, bytes, subject);
    if (error != 0) close();
  }
  for (const Descriptor& descriptor : descriptors_) {
    epoll_event interest{EPOLLIN, {}};
    epoll_ctl(waker, EPOLL_CTL_ADD, descriptor.number, &interest);
  }
  return error;
}

int EventSet::attach_more(perf_event_attr event, const Subject& subject) {
  const size_t cores = rings_.empty() ? count_cores() : rings_.size();
  const size_t before = descriptors_.size();
  int error = before + cores * subject.threads.size() > subject.most_descriptors ? EMFILE : 0;
  event.disabled = event.enable_on_exec = subject.starts_at_exec ? 1 : 0;
  bool threads_only = !subject.follows_processes;
  set_inherit_thread(event, threads_only);
  for (const int thread : subject.threads) {
    event.inherit = thread != Subject::kEverything ? 1 : 0;
    for (uint32_t index = 0; index < cores && error == 0; ++index) {
      const uint32_t core = rings_.empty() ? index : rings_[index].core;
      error = open(event, thread, core, subject);
      if (error == EINVAL && std::exchange(threads_only, false)) {
        set_inherit_thread(event, false);  // before Linux 5.13
        error = open(event, thread, core, subject);
      }
      if (error == 0 && !rings_.empty() &&
          ioctl(descriptors_.end()[-1].number, PERF_EVENT_IOC_SET_OUTPUT, descriptors_[index].number) != 0)
        error = errno;
      if (error == 0 && filter_ != nullptr &&
          ioctl(descriptors_.end()[-1].number, PERF_EVENT_IOC_SET_FILTER, filter_) != 0)
        error = errno;
      if (error == ESRCH || error == ENODEV) error = 0;  // the thread has ended, or the core is offline
    }
  }
  return error == 0 && descriptors_.size() == before ? ENODEV : error;
}

int EventSet::attach(const perf_event_attr& event, const Subject& subject) {
  const int error = attach_more(event, subject);
  if (error != 0) close();
  return error;
}

void EventSet::attach_uninherited(perf_event_attr event, const Subject& subject) {
  constexpr auto kAnyCore = static_cast<uint32_t>(-1);
  for (const int thread : subject.threads.first(std::min(subject.threads.size(), subject.most_descriptors)))
    open(event, thread, kAnyCore, subject);
}

void EventSet::set_enabled(bool is_enabled) const {
  for (size_t index = rings_.size(); index < descriptors_.size(); ++index)
    ioctl(descriptors_[index].number, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/// Enables either the core's wide event or its others.
void EventSet::enable_on_core(uint32_t core, bool is_wide) const {
  for (size_t index = rings_.size(); index < descriptors_.size(); ++index) {
    const Descriptor& each = descriptors_[index];
    if (each.core == core)
      ioctl(each.number, each.is_wide == is_wide ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  }
}

bool EventSet::widen(perf_event_attr event, uint32_t core) {
  const auto* ring =
      std::find_if(rings_.begin(), rings_.end(), [&](const RecordRing& each) { return each.core == core; });
  const auto is_it = [&](const Descriptor& each) { return each.core == core && each.is_wide; };
  if (ring == rings_.end()) return false;
  if (std::none_of(descriptors_.begin(), descriptors_.end(), is_it)) {
    event.disabled = 1;
    if (open(event, Subject::kEverything, core, {}) != 0) return false;
    Descriptor& added = descriptors_.end()[-1];
    added.is_wide = true;
    if (ioctl(added.number, PERF_EVENT_IOC_SET_OUTPUT,
              descriptors_[static_cast<size_t>(ring - rings_.begin())].number) != 0) {
      ::close(added.number);
      descriptors_.shorten(descriptors_.size() - 1);
      return false;
    }
  }
  enable_on_core(core, true);
  return true;
}

void EventSet::narrow(uint32_t core) {
  enable_on_core(core, false);
}

void EventSet::close() {
  for (const RecordRing& ring : rings_) munmap(ring.control, page_bytes() + ring.data.size());
  abandon();
}

void EventSet::abandon() {
  for (const Descriptor& descriptor : descriptors_) ::close(descriptor.number);
  descriptors_.shorten(0);
  rings_.shorten(0);
  losses_.shorten(0);
}

void EventSet::add_counts(std::span<uint64_t> counts) const {
  for (const Descriptor& descriptor : descriptors_) {
    uint64_t count = 0;
    if (read(descriptor.number, &count, sizeof count) == sizeof count) counts[descriptor.core] += count;
  }
}

uint64_t EventSet::take_lost_record(uint32_t core, uint64_t lost) {
  for (size_t index = 0; index < rings_.size(); ++index) {
    if (rings_[index].core == core) return losses_[index].count.add_record(lost);
  }
  return lost;
}

uint64_t EventSet::read_losses(uint32_t core) const {
  uint64_t total = 0;
  for (size_t index = rings_.size(); index < descriptors_.size(); ++index) {
    struct {
      uint64_t value;
      uint64_t lost;
    } counts{};
    if (descriptors_[index].core == core && read(descriptors_[index].number, &counts, sizeof counts) == sizeof counts)
      total += counts.lost;
  }
  return total;
}

void EventSet::find_losses(Nanos time, Callback<const Record&> visit) {
  for (size_t index = 0; has_loss_counts_ && index < rings_.size(); ++index) {
    const RecordRing& ring = rings_[index];
    const uint64_t old_tail = std::exchange(losses_[index].tail, ring.control->data_tail);
    const uint64_t most_used = __atomic_load_n(&ring.control->data_head, __ATOMIC_ACQUIRE) - old_tail;
    // Reading an event may interrupt its core, so it is left out while any record would have had room.
    if (most_used < ring.data.size() / 4 * 3) continue;
    if (const uint64_t lost = losses_[index].count.raise_to(read_losses(ring.core)); lost != 0)
      visit({{Observed::lost, time, 0, 0, ring.core, ring.code, static_cast<int64_t>(lost)}});
  }
}

}  // namespace kymo::sources
