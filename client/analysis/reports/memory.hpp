#pragma once

#include "client/analysis/reports/report.hpp"

namespace kymo::analysis {

/// When blocks are counted as live. By default it is the end of the scope, where they are those that were never freed.
struct Moment {
  bool is_peak = false;  // of each pool, within the scope
  std::optional<Nanos> time;
};

struct MemoryReport {
  Report pools;
  Report paths;  // that allocated, by live bytes
};

/// As those of report.hpp. What is live is of the scope's threads, whenever they allocated it.
std::optional<MemoryReport> memory_report(Reader& reader, const Snapshot& snapshot, const Scope& scope, Moment moment,
                                          const OnProgress& on_progress = {});

/// How to get such data, for a capture that has none; or else null.
const char* advice_on_memory(const Snapshot& snapshot);

}  // namespace kymo::analysis
