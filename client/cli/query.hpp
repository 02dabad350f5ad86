#pragma once

#include "client/analysis/statistics.hpp"
#include "client/cli/arguments.hpp"

namespace kymo {

/// An opened capture, and the part of it that the options chose.
struct Query {
  std::shared_ptr<Capture> capture;
  std::shared_ptr<const Snapshot> snapshot;
  Scope scope;
};

/// Returns 0, or the exit status after a complaint.
int open_query(const QueryOptions& options, Query& query);

}  // namespace kymo
