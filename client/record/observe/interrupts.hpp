#pragma once

#include <vector>

#include "client/namespaces.hpp"
#include "server/observe/sources/records.hpp"

namespace kymo::record {

/// The kernel's tracepoints for hardware and soft interrupts.
class Interrupts {
 public:
  /// Their ids are read from tracefs. Where that is not mounted, root gets a mount that nobody else sees.
  static Interrupts find();

  /// For each of `kTracepoints`; 0 for one that the kernel lacks.
  explicit Interrupts(std::vector<uint64_t> ids = {}) : ids_(std::move(ids)) {}

  /// Those that there are.
  [[nodiscard]] std::vector<uint64_t> ids() const;
  /// For a tracepoint's sample.
  void translate(const sources::Record& record, Observe observe) const;

  /// Entries and exits take turns.
  static constexpr std::array kTracepoints{
      "irq/irq_handler_entry", "irq/irq_handler_exit",          "irq/softirq_entry",
      "irq/softirq_exit",      "irq_vectors/local_timer_entry", "irq_vectors/local_timer_exit"};

 private:
  std::vector<uint64_t> ids_;
};

}  // namespace kymo::record
