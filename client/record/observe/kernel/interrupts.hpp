#pragma once

#include <vector>

#include "client/namespaces.hpp"
#include "server/observe/sources/records.hpp"

namespace kymo::record {

/// The kernel's tracepoints for hardware and soft interrupts.
class Interrupts {
 public:
  /// Reads the tracepoints' ids from tracefs.
  static Interrupts find();

  /// `ids` has the id of each of `kTracepoints`, or 0 where the kernel lacks the tracepoint.
  explicit Interrupts(std::vector<uint64_t> ids = {}) : ids_(std::move(ids)) {}

  /// The ids of the tracepoints that the kernel has.
  [[nodiscard]] std::vector<uint64_t> ids() const;
  /// Turns a tracepoint's sample into the observation of an interrupt's begin or end.
  void translate(const sources::Record& record, Observe observe) const;

  /// Entries and exits alternate.
  static constexpr std::array kTracepoints{
      "irq/irq_handler_entry", "irq/irq_handler_exit",          "irq/softirq_entry",
      "irq/softirq_exit",      "irq_vectors/local_timer_entry", "irq_vectors/local_timer_exit"};

 private:
  std::vector<uint64_t> ids_;
};

}  // namespace kymo::record
