// Carries the memory that is live at the start of a cut into the cut.
#pragma once

#include <unordered_map>

#include "client/capture/index/pair_map.hpp"
#include "client/capture/model/dictionary.hpp"
#include "client/formats/kymo/track_output.hpp"

namespace kymo::formats {

/// Adds up what one track of a pool has allocated and freed before the cut, by call path.
class LiveMemory {
 public:
  LiveMemory(Dictionary& dictionary, uint32_t stream) : dictionary_(dictionary), stream_(stream) {}

  /// Takes a `zone_amount` event, with the zones that were open at it.
  void add(std::span<const CarriedZone> stack, Symbol symbol, int64_t amount);
  /// Writes what is live as if it had all been allocated at that time.
  void write(TrackOutput& output, Nanos time) const;

 private:
  struct Metric {
    size_t column = 0;  // 0 for bytes, 1 for blocks
    bool is_freed = false;
  };
  struct Path {
    uint32_t parent = 0;
    Symbol begin = 0;
    std::array<int64_t, 2> live{};
  };

  Metric metric_of(Symbol symbol);

  Dictionary& dictionary_;
  uint32_t stream_;
  std::unordered_map<Symbol, Metric> metrics_;
  std::array<Symbol, 2> allocations_{};  // the symbols of allocated bytes and of allocated blocks
  std::vector<Path> paths_{1};
  PairMap children_;
  std::vector<uint32_t> last_stack_;  // the path at each depth, for the last amount
};

}  // namespace kymo::formats
