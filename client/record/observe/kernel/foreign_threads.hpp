#pragma once

#include <unordered_set>

#include "client/record/observe/processes/process_tree.hpp"

namespace kymo::record {

/// Under --system, tells the threads of other programs from those of the profiled one, and names them.
class ForeignThreads {
 public:
  /// Marks a record of the whole machine, and observes the names of a thread that is new. Returns false for a record
  /// that is to be dropped.
  bool mark(Observation& seen, const ProcessTree& tree, Observe observe);

 private:
  std::unordered_set<uint32_t> named_;
};

}  // namespace kymo::record
