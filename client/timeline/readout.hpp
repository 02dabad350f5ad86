#pragma once

#include "client/timeline/picking.hpp"

namespace kymo {

/// One open zone, a counter's value, or the frame that is under way.
struct Reading {
  Item item;
  std::string text;
  std::string length;
  uint32_t color = 0;
};

struct TrackReadout {
  TrackId track;
  int top = 0;  // as in the layout
  uint32_t rows = 0;
  bool is_kept = false;
  std::string title;
  uint32_t hidden_depth = 0;  // outer zones that a very deep stack leaves out
  std::vector<Reading> readings;
};

/// Each thread that is read costs a leaf whenever the caret moves.
constexpr size_t kMostThreadsOutOfView = 16;

/// What each track holds at one time. Threads that are in no zone are left out. So are those that are out of view
/// beyond the limit, and `is_partial` says whether there were any.
std::vector<TrackReadout> read_tracks(const Vantage& vantage, Nanos time, bool counters_only, bool& is_partial);

}  // namespace kymo
