// The memory report: allocated and live bytes, by pool and by allocating call path.
#pragma once

#include "client/analysis/reports/report.hpp"

namespace kymo::analysis {

/// The moment at which blocks are counted as live. The default is the end of the scope, which gives the blocks that
/// were never freed.
struct Moment {
  bool is_peak = false;  // of each pool, within the scope
  std::optional<Nanos> time;
};

struct MemoryReport {
  Report pools;
  Report paths;  // the allocating call paths, sorted by live bytes
};

/// Live blocks are those of the scope's threads, whenever they were allocated. The reader must be blocking. Returns
/// nullopt if cancelled.
std::optional<MemoryReport> memory_report(Reader& reader, const Snapshot& snapshot, const Scope& scope, Moment moment,
                                          const OnProgress& on_progress = {});

/// Advice on how to record allocations if the capture has none, and otherwise null.
const char* advice_on_memory(const Snapshot& snapshot);

}  // namespace kymo::analysis
