#include "client/record/observe/interrupts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

int open_tracefs() {
  for (const char* path : {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
    if (access(sources::Path("%s/events", path), X_OK) == 0) return open(path, O_PATH | O_CLOEXEC);
  }
  const auto context = static_cast<int>(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC));
  if (context < 0) return -1;
  const auto mount = static_cast<int>(syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0
                                          ? syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)
                                          : -1);
  close(context);
  return mount;
}

/// A tracepoint's data starts with its id in two bytes. Its own fields come after the first eight.
std::string name_of(size_t tracepoint, Bytes raw) {
  constexpr std::array kSoftNames{"high",     "timer",   "network out", "network in", "block",
                                  "irq poll", "tasklet", "scheduler",   "hrtimer",    "RCU"};
  if (tracepoint > 2 || raw.size() < 12) return "hardware: timer";
  const auto number = load<uint32_t>(&raw[8]);
  if (tracepoint == 2)
    return number < kSoftNames.size() ? fmt::format("soft: {}", kSoftNames[number]) : fmt::format("soft: {}", number);
  const size_t start = raw.size() >= 16 ? load<uint16_t>(&raw[12]) : raw.size();
  const std::string_view rest = as_text(raw).substr(std::min(start, raw.size()));
  return fmt::format("hardware: {} ({})", rest.substr(0, rest.find('\0')), number);
}

}  // namespace

Interrupts Interrupts::find() {
  const int folder = open_tracefs();
  if (folder < 0) return Interrupts();
  std::vector<uint64_t> ids;
  ids.reserve(kTracepoints.size());
  for (const char* name : kTracepoints)
    ids.push_back(
        sources::number_in_file(sources::Path("/proc/self/fd/%d/events/%s/id", folder, name), "").value_or(0));
  close(folder);
  return Interrupts(std::move(ids));
}

std::vector<uint64_t> Interrupts::ids() const {
  std::vector<uint64_t> present = ids_;
  std::erase(present, 0);
  return present;
}

void Interrupts::translate(const sources::Record& record, Observe observe) const {
  if (record.raw.size() < 8) return;
  const auto found = std::find(ids_.begin(), ids_.end(), load<uint16_t>(record.raw.data()));
  if (found == ids_.end()) return;
  const auto index = static_cast<size_t>(found - ids_.begin());
  const bool is_entry = index % 2 == 0;
  observe({.kind = is_entry ? Observed::interrupt : Observed::interrupt_end,
           .time = record.observation.time,
           .core = record.observation.core,
           .text = is_entry ? name_of(index, record.raw) : ""});
}

}  // namespace kymo::record
