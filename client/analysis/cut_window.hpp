// A cut capture keeps a few events from outside its range, such as the last value of each counter before it. So every
// query of a capture must stay within the capture's window.
#pragma once

#include "client/analysis/range.hpp"
#include "client/capture/model/snapshot.hpp"

namespace kymo::analysis {

/// The intersection of `range` and `bounds`, which may be empty.
inline Range clipped(Range range, Range bounds) {
  const Nanos from = std::max(range.from, bounds.from);
  return {from, std::max(from, std::min(range.to, bounds.to))};
}

inline Range window_of(const Stream& stream) {
  return {stream.origin.window_from, stream.origin.window_to};
}

/// The range in which the stream's schedules and states are whole.
inline Range context_of(const Stream& stream) {
  return {stream.origin.context_from, stream.origin.context_to};
}

/// The range that covers all streams' windows. This is all of time, unless every stream is cut.
inline Range window_of(const Snapshot& snapshot) {
  if (snapshot.streams.empty()) return {};
  Range all = window_of(snapshot.streams[0]);
  for (const Stream& stream : snapshot.streams) {
    if (all == Range{}) break;
    all = {std::min(all.from, stream.origin.window_from), std::max(all.to, stream.origin.window_to)};
  }
  return all;
}

}  // namespace kymo::analysis
