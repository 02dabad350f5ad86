// Writes a track's stack samples as zones. The frames that consecutive stacks share are one zone, and each sample adds
// its count and weight to its innermost zone. Recording and importing both use this.
#pragma once

#include <span>

#include "client/derive/track_writer.hpp"

namespace kymo::derive {

/// The sites that name the two amounts of a sample: kSamplesMetric and kWeightMetric.
struct SampleMetrics {
  uint32_t samples = 0;
  uint32_t weight = 0;
};

class SampleZones {
 public:
  /// Makes `sites`, outermost first, the open zones. Returns how many of those were open already.
  size_t set_stack(TrackWriter& writer, std::span<const uint32_t> sites, Nanos time);
  /// Makes `site` the outermost open zone. Returns true if that has begun a zone, which is then the only open one.
  bool set_root(TrackWriter& writer, uint32_t site, Nanos time) {
    return (stack_.empty() || stack_[0] != site) && set_stack(writer, {&site, 1}, time) == 0;
  }
  void add_amounts(TrackWriter& writer, SampleMetrics metrics, Nanos time, int64_t samples, int64_t weight) const;
  /// Ends the open zones at `until`, or at `latest` if that is sooner.
  void end_stack(TrackWriter& writer, Nanos latest = kEndOfTime);

  /// Whether the stack has had no sample for so long that one at `time` does not continue it.
  [[nodiscard]] bool has_expired(Nanos time, Nanos grace = 0) const { return time > until + length / 2 + grace; }
  [[nodiscard]] size_t depth() const { return stack_.size(); }

  uint32_t id = 0;             // of the track
  Nanos until = kStartOfTime;  // when the stack ends, unless a sample follows soon
  Nanos length = 0;            // of the last sample

 private:
  std::vector<uint32_t> stack_;
};

}  // namespace kymo::derive
