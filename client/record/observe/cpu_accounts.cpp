#include "client/record/observe/cpu_accounts.hpp"

#include <algorithm>

#include "common/format/rendezvous.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

constexpr uint64_t kUnsampledAddress = 2;

void CpuAccounts::read(uint32_t pid, uint32_t thread) {
  const std::optional<Nanos> cpu_time =
      sources::number_in_file(sources::Path("/proc/%u/task/%u/schedstat", pid, thread), "");
  if (!cpu_time) return;
  Account& account = accounts_[thread];
  if (!account.cpu_time && earliest_start_ != 0 && process_start(static_cast<int>(thread)) < earliest_start_)
    account.cpu_time = cpu_time;
  set_cpu_time(pid, thread, *cpu_time);
}

void CpuAccounts::set_cpu_time(uint32_t pid, uint32_t thread, Nanos cpu_time) {
  Account& account = accounts_[thread];
  account.pid = pid;
  account.missing += std::max<Nanos>(cpu_time - account.cpu_time.value_or(0), 0);
  account.cpu_time = cpu_time;
}

Nanos CpuAccounts::take_sample(uint32_t thread, Nanos weight, bool counts_all) {
  Account& account = accounts_[thread];
  const Nanos given = std::exchange(account.unsampled, 0);
  if (counts_all) weight = std::max(weight - given, std::min(weight, period_));
  account.missing -= weight;
  return weight;
}

void CpuAccounts::settle(uint32_t thread, Nanos tolerance, Nanos time, Observe observe) {
  const auto found = accounts_.find(thread);
  if (found == accounts_.end() || found->second.missing < std::max(tolerance, period_)) return;
  Account& account = found->second;
  const Nanos weight = std::exchange(account.missing, 0);
  account.unsampled += weight;
  observe({.kind = Observed::sample,
           .time = time,
           .pid = account.pid,
           .thread = thread,
           .number = weight,
           .addresses = {&kUnsampledAddress, 1}});
}

void CpuAccounts::close(uint32_t thread, Nanos time, Observe observe) {
  settle(thread, 0, time, observe);
  accounts_.erase(thread);
}

}  // namespace kymo::record
