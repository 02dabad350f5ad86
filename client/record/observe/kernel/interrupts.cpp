#include "client/record/observe/kernel/interrupts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "client/record/observe/kernel/tracefs.hpp"

namespace kymo::record {
namespace {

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
  const Tracefs tracefs;
  std::vector<uint64_t> ids;
  ids.reserve(kTracepoints.size());
  for (const char* name : kTracepoints) ids.push_back(tracefs.id_of(name));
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
