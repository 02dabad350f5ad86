// Maps the times that streams send, each on its own machine's clock, to the capture's one clock.
//
// The stored chunks are never changed. Their times are mapped whenever they are decoded, so the index, the derived
// tracks and all that reads them know of only one clock.
#pragma once

#include <atomic>
#include <map>
#include <shared_mutex>

#include "client/capture/model/machine.hpp"
#include "common/base/buffer.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::capture {

/// A line through knots that never descends. Before the first knot it has a slope of 1. Where a piece would pass the
/// next knot's time it stays level, and where it falls short it jumps, which is how a clock's step is mapped.
class ClockLine {
 public:
  /// Returns false for a knot that is before the last one, or whose rate is absurd.
  bool add(const ClockKnot& knot);
  [[nodiscard]] Nanos map(Nanos own) const;
  /// The times must ascend.
  void map(std::span<Nanos> times) const;
  [[nodiscard]] const std::vector<ClockKnot>& knots() const { return knots_; }

 private:
  std::vector<ClockKnot> knots_;
};

/// Thread-safe. A machine without knots keeps its times. A writer must add a knot only after all times that have been
/// mapped so far, so that a block always decodes to the same times.
class StreamClocks {
 public:
  void set_machine(uint32_t stream, uint32_t machine);
  /// Returns false if a knot does not fit.
  bool add(const ClockRecord& record);

  [[nodiscard]] ClockFit fit_of(uint32_t machine) const;
  [[nodiscard]] Nanos map(uint32_t stream, Nanos own) const { return has_knots_ ? look_up(stream, own) : own; }
  /// Block::decode, with the times of a thread's own block mapped. Those of a derived block are the capture's already.
  [[nodiscard]] bool decode(uint32_t stream, Bytes body, Block& block) const;

  /// The fits and the knots, for a manifest.
  void write(Buffer& out) const;
  void read(ByteReader& in);

 private:
  struct Clock {
    ClockFit fit;
    ClockLine line;
  };

  [[nodiscard]] Nanos look_up(uint32_t stream, Nanos own) const;
  [[nodiscard]] const ClockLine* line_of(uint32_t stream) const;

  mutable std::shared_mutex mutex_;
  std::atomic<bool> has_knots_ = false;
  std::vector<uint32_t> machines_;  // by stream
  std::map<uint32_t, Clock> clocks_;
};

}  // namespace kymo::capture
