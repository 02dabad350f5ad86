// Rewrites one track's blocks for a cut capture, keeping the events in a range and what is needed to understand them.
//
// A zone that crosses an edge of the range keeps its true begin and end, so that its length is the original's. Its
// begin is in the first block's checkpoint, and its end is in a block of its own after a gap. The index counts no time
// in a gap, so the track has time only within the range.
#pragma once

#include <optional>

#include "client/analysis/range.hpp"
#include "client/formats/kymo/live_memory.hpp"

namespace kymo::formats {

class BlockCutter {
 public:
  /// What becomes of an event outside the range. One after the range can be kept at the range's end, if it carries a
  /// time of its own.
  enum class Keep { no, at_edge, at_its_time };

  /// Decides on the events of the track that is being cut.
  class Editor {
   public:
    Editor() = default;
    virtual ~Editor() = default;
    Editor(const Editor&) = delete;
    Editor& operator=(const Editor&) = delete;

    /// May change an event that is kept. Returns how many of the program's events it counts as, or nullopt to drop it.
    virtual std::optional<uint32_t> edit(Symbol symbol, Payload& payload) = 0;
    /// Decides on an event outside the range. It is not called for zones and their details.
    virtual Keep keeps_outside(Symbol symbol, Nanos time, const Payload& payload) = 0;
  };

  /// `memory` is null unless the track has a pool's allocations.
  BlockCutter(Range range, Editor& editor, TrackOutput output, std::unique_ptr<LiveMemory> memory)
      : range_(range), editor_(editor), output_(std::move(output)), memory_(std::move(memory)) {}

  void take(const Block& block);
  /// After the last block. In the source, zones that are still open run until `zones_end`. In the copy they would run
  /// until `stream_end`.
  void finish(Nanos zones_end, Nanos stream_end);

 private:
  enum class Part { before, inside, after };

  /// An event after the range. It is written in `finish`, since other events may yet have to go before it.
  struct LateEvent {
    Nanos time = 0;
    size_t depth = 0;  // how many zones that were open at the range's end are still open
    CarriedZone::Detail event;
    std::vector<CarriedZone::Detail> details;  // for an end: those that its zone got after the range
  };

  void resume(const Block& block);
  void follow(Symbol symbol, Nanos time, const Payload& payload);
  void advance(Nanos time, bool ends_zone);
  void enter();
  void leave(bool is_observed);
  void open_inside(Nanos time);
  void write_positions();
  void take_before(Symbol symbol, Nanos time, Payload payload);
  void take_inside(Symbol symbol, Nanos time, Payload payload);
  void take_after(Symbol symbol, Nanos time, Payload payload);

  Range range_;
  Editor& editor_;
  TrackOutput output_;
  std::unique_ptr<LiveMemory> memory_;
  Part part_ = Part::before;

  std::optional<BlockHeader> source_;    // the header of the last source block that was used
  Nanos observed_since_ = kStartOfTime;  // the end of the source's last gap
  std::vector<CarriedZone> stack_;       // after the range, the zones that were open at its end
  std::vector<Symbol> positions_;        // of a sampled stack, by depth
  bool needs_checkpoint_ = true;
  bool has_gap_ = true;

  // The following are used after the range.
  size_t depth_ = 0;       // the current depth in the source
  size_t still_open_ = 0;  // how many zones of `stack_` are still open
  std::vector<LateEvent> late_;
};

}  // namespace kymo::formats
