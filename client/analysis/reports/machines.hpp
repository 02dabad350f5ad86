// A capture's machines: their totals, how well their clocks are lined up, and finding them by name.
#pragma once

#include "client/analysis/reports/table.hpp"

namespace kymo::analysis {

struct MachineSummary {
  MachineIndex machine = kNoMachine;
  size_t processes = 0;  // the program's own
  uint32_t cores = 0;    // 0 if its scheduling was not recorded
  uint64_t events = 0;
  uint64_t lost_events = 0;
};

IndexedVector<MachineIndex, MachineSummary> summarize_machines(const Snapshot& snapshot);

/// The machines whose names have a match for the regular expression, in ascending order. A text that is a machine's
/// whole name means only that machine, so "node1" is not also "node10", and "box (2)" needs no backslashes.
Result<std::vector<MachineIndex>> find_machines(const Snapshot& snapshot, const std::string& expression);

/// The most by which a machine's times are off in the capture. None if that is not known.
std::optional<Nanos> error_bound_of(const ClockFit& clock);
/// The most by which the time between events on two machines is off: 0 on one machine, and none if it is not known.
std::optional<Nanos> error_bound_between(const Snapshot& snapshot, MachineIndex one, MachineIndex other);
/// The bound for the time in which the machine was connected, but for its clock's steps. None if it was not measured.
std::optional<Nanos> measured_bound_of(const ClockFit& clock);
/// "± 41.00 µs while connected,\n± 2.500 ms before that or at a step", for a time between two clocks. Empty unless the
/// two bounds differ by more than a half.
std::string both_bounds_text(const ClockFit& one, const ClockFit& other = {});

/// "exact", "measured", "wall_clock", "flows" or "manual", for scripts.
const char* key_of(ClockFit::Basis basis);
/// "± 2.600 ms", "clock unknown" or "reference clock".
std::string clock_bound_text(const ClockFit& clock);
/// How the clock was lined up, and its offset, drift and round trips as far as those are known.
std::vector<Fact> facts_of(const ClockFit& clock);

/// A row for each of the scope's machines, with its clock and its totals.
Table machines_table(const Snapshot& snapshot, const Scope& scope);
/// "3 machines: a (reference clock), b (± 2.600 ms), c (clock unknown)", safe to print. Empty for one machine.
std::string machines_line(const Snapshot& snapshot);

}  // namespace kymo::analysis
