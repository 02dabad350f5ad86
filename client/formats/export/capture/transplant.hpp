#pragma once

#include "client/analysis/range.hpp"
#include "client/capture/indexer.hpp"
#include "client/capture/open.hpp"

namespace kymo {

struct Cutting {
  Capture& capture;
  const Snapshot& snapshot;
  const std::vector<bool>& kept;  // by track
  Range range;
  Nanos shift = 0;  // is added to every time
};

/// Gives the indexer those tracks' blocks, own and derived, as further streams.
Status transplant(const Cutting& cutting, Indexer& indexer, const OnProgress& on_progress);

}  // namespace kymo
