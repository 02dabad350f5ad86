#include "client/record/observe/kernel/wakeups.hpp"

#include <sys/stat.h>

#include "client/record/observe/kernel/tracefs.hpp"

namespace kymo::record {
namespace {

/// The tracepoint has the thread ids of the machine, which mean nothing in a container.
bool has_machines_ids() {
  constexpr ino_t kFirstPidNamespace = 0xeffffffc;
  struct stat status {};
  return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == kFirstPidNamespace;
}

constexpr size_t kFlagsOffset = 2;
constexpr uint8_t kInSoftInterrupt = 0x10;
constexpr uint8_t kInAnyInterrupt = 0x08 | kInSoftInterrupt | 0x40;

const char* means_in_chain(std::span<const uint64_t> chain, sources::KernelFunctions& functions) {
  // By a part of a kernel function's name. The outermost match counts, so a socket that is polled is a socket.
  constexpr std::pair<std::string_view, const char*> kMeans[] = {
      {"futex", "futex"},  {"pipe_", "pipe"},      {"sock_", "socket"},           {"unix_", "socket"},
      {"tcp_", "socket"},  {"eventfd", "eventfd"}, {"ep_poll_callback", "epoll"}, {"send_signal", "signal"},
      {"do_exit", "exit"}, {"vfork", "exec"},      {"tty_", "terminal"}};
  const char* means = "wake-up";
  for (const uint64_t address : sources::kernel_part_of(chain)) {
    const std::string_view name = functions.name_at(address - 1);
    for (const auto& [part, word] : kMeans) {
      if (name.find(part) != std::string_view::npos) means = word;
    }
  }
  return means;
}

}  // namespace

bool Wakeups::start(sources::Kernel& kernel, const sources::Subject& subject, size_t ring_bytes) {
  constexpr const char* kName = "sched/sched_waking";
  if (!has_machines_ids()) return false;
  const Tracefs tracefs;
  const uint64_t id = tracefs.id_of(kName);
  thread_offset_ = tracefs.offset_of(kName, "pid").value_or(0);
  return id != 0 && thread_offset_ != 0 &&
         kernel.trace_wakeups(subject, id, tracefs.id_of("net/netif_rx"), ring_bytes) == 0;
}

void Wakeups::take(const Observation& observation) {
  const Observed kind = observation.kind;
  if (kind == Observed::switch_in || kind == Observed::blocked || kind == Observed::died)
    woken_.erase(observation.thread);
  if (kind == Observed::born) exiting_[0].erase(observation.thread);
  if (kind != Observed::died) return;
  if (observation.time - exiting_since_ > kSecond) {
    exiting_[1] = std::exchange(exiting_[0], {});
    exiting_since_ = observation.time;
  }
  exiting_[0].insert(observation.thread);
}

/// How the thread that was running woke the other. Null if it did not, or is not one of the program's.
const char* Wakeups::means_of(const sources::Record& record, bool has_own_waker,
                              sources::KernelFunctions& functions) const {
  constexpr Nanos kLongestDelivery = 200'000;
  const Observation& waker = record.observation;
  const uint8_t context = record.raw[kFlagsOffset] & kInAnyInterrupt;
  if (context == 0 && has_own_waker) return means_in_chain(record.chain, functions);
  if (context == 0) return exiting_[0].contains(waker.thread) || exiting_[1].contains(waker.thread) ? "exit" : nullptr;
  const auto packet = packets_.find(waker.core);
  const bool delivers = context == kInSoftInterrupt && packet != packets_.end() &&
                        packet->second.first == waker.thread && waker.time - packet->second.second < kLongestDelivery;
  return delivers ? "socket" : nullptr;
}

void Wakeups::translate(const sources::Record& record, const ProcessTree& tree, sources::KernelFunctions& functions,
                        Observe observe) {
  if (record.observation.kind == Observed::lost && !std::exchange(has_noted_loss_, true))
    observe_note(observe, 0,
                 "the kernel had no room for some wake-ups; those have no arrow, and their blocked time includes the "
                 "wait for a core");
  const Observation& waker = record.observation;
  if (waker.kind == Observed::sample && waker.code == sources::Kernel::kPackets) {
    packets_[waker.core] = {waker.thread, waker.time};
    ++useless_packets_;
  }
  if (record.raw.size() < thread_offset_ + sizeof(uint32_t)) return;
  const auto thread = load<uint32_t>(&record.raw[thread_offset_]);
  const uint32_t pid = tree.process_of(thread);
  const bool is_of_machine = waker.code == sources::Kernel::kAllWakeups;
  const bool has_own_waker = tree.process_of(waker.thread) != 0;
  if (pid == 0 && is_of_machine && !has_own_waker) ++foreign_wakeups_;
  const bool comes_again = is_of_machine && has_own_waker && (record.raw[kFlagsOffset] & kInAnyInterrupt) == 0;
  if (pid == 0 || comes_again || !woken_.insert(thread).second) return;
  if (has_own_waker && (record.raw[kFlagsOffset] & kInAnyInterrupt) == kInSoftInterrupt) useless_packets_ = 0;
  const char* means = means_of(record, has_own_waker, functions);
  observe({.kind = Observed::woken,
           .time = waker.time,
           .pid = pid,
           .thread = thread,
           .number = means != nullptr ? static_cast<int64_t>(uint64_t{waker.pid} << 32U | waker.thread) : 0,
           .text = means != nullptr ? means : ""});
}

void Wakeups::limit_load(sources::Kernel& kernel, Nanos time, bool may_miss_arrows, Observe observe) {
  constexpr uint64_t kMostUselessPackets = 10'000;
  constexpr uint64_t kMostPerSecond = 500'000;
  const bool needs_packets = !may_miss_arrows || useless_packets_ < kMostUselessPackets;
  if (std::exchange(traces_packets_, needs_packets) != needs_packets) kernel.trace_packets(needs_packets);
  if (foreign_wakeups_ < kMostPerSecond) return;
  foreign_wakeups_ = 0;
  if (time - std::exchange(counted_since_, time) > kSecond) return;
  kernel.stop_all_wakeups();
  observe_note(observe, Observation::kWarning,
               "other programs have over 500,000 wake-ups a second, so Kymo has stopped recording those by timers, "
               "devices, TCP and other programs; blocked time then includes the wait for a core");
}

}  // namespace kymo::record
