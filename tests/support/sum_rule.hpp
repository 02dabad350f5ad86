// The rule that all time is accounted for, checked against a twin that reads every zone and sample:
//
// - A thread's states do not overlap, and lie within its life. Its zones do too.
// - Running, runnable and blocked time, and the holes between them, are what `scheduling_of` gives, and add up to the
//   wall time. User and kernel time, where known, add up to the running time.
// - Accounted samples weigh as much as the thread ran, or for wall-clock samples as long as it lived, to within one
//   sampling period for each core of the machine. This holds where the schedule is exact and has no holes, and the
//   capture is complete and not cut. The period is the median weight of the capture's samples.
#pragma once

#include <string>
#include <vector>

namespace kymo::test {

/// A line for each way in which the capture breaks the rule. A file that does not open, or is damaged, breaks nothing.
std::vector<std::string> sum_rule_violations(const std::string& path);

/// From now on, `check_sum_rule` checks. The suites call this; the benchmark and the fuzzers do not.
void enable_sum_rule();

/// Throws if the capture breaks the rule. `Child` calls this for each capture that a command has written, and the
/// builders for each that they save.
void check_sum_rule(const std::string& path);

}  // namespace kymo::test
