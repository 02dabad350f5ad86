#pragma once

#include "client/formats/import/sorter.hpp"
#include "client/formats/import/stage.hpp"

namespace kymo {

/// Writes zones that come in order of their begins. One that fits into none that is open goes to a further track.
class Nesting {
 public:
  explicit Nesting(Stage& stage) : stage_(stage), threads_(stage.catalog.threads.size()) {}

  /// Returns the track, whose innermost zone it now is; or 0.
  uint32_t add_zone(const Item& zone);
  /// Makes the thread's own track ready for an event at that time.
  void catch_up(uint32_t thread, Nanos time);
  void finish();

 private:
  struct Open {
    Nanos begin;
    Nanos end;
    uint32_t paired_depth;  // how many zones that were given as a begin and an end are around it, with itself
    uint8_t flags;
  };
  struct Lane {
    uint32_t track;
    std::vector<Open> stack;
  };

  std::vector<Lane>& lanes_of(uint32_t thread);
  static void close_one(TrackWriter& writer, Lane& lane);
  static bool ends_before(const Open& open, const Item& zone);
  static bool fits(const Lane& lane, const Item& zone);
  uint8_t flags_in(const Lane& lane, const Item& zone);

  Stage& stage_;
  std::vector<std::vector<Lane>> threads_;
};

}  // namespace kymo
