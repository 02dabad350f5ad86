// Where the time of a scope's threads went: for each thread, for each process, and in all. It also finds processes by
// what a user knows of them.
#pragma once

#include "client/analysis/reports/report.hpp"
#include "client/analysis/waits/scheduling.hpp"

namespace kymo::analysis {

struct ProcessTimes {
  ProcessIndex process = kNoProcess;
  size_t threads = 0;
  Scheduling times;
};

struct TimeAccounts {
  std::vector<Scheduling> threads;      // for each track of the scope
  std::vector<ProcessTimes> processes;  // those that have any of the threads, by CPU time
  ProcessTimes all;
};

/// The scope's tracks must be from `distinct_threads`, and only its range counts. A thread's signal handlers have a
/// track of their own, which is not added a second time. Returns nullopt if cancelled.
std::optional<TimeAccounts> time_accounts(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                          const OnProgress& on_progress = {});

/// The CPU time with its split, and the unknown time if there is any. Empty if no thread has a schedule.
std::vector<Fact> facts_of(const TimeAccounts& accounts);

/// Adds the columns for a Scheduling, from CPU time to unknown time.
void add_time_columns(Report& report);
/// The values of those columns.
std::vector<double> time_values(const Scheduling& times);

/// The table of processes. Those that did not live in the range are left out.
Report process_report(const Snapshot& snapshot, const TimeAccounts& accounts);

/// The processes whose command line, title or name has a match for the regular expression, or whose whole pid or
/// rank, as "rank 2", matches. A number that is a process's pid means only that pid. The result is in ascending order.
Result<std::vector<ProcessIndex>> find_processes(const Snapshot& snapshot, const std::string& expression);

}  // namespace kymo::analysis
