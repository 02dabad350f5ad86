// Adds up a thread's accounted samples by the kind of time that their innermost frames stand for.
#pragma once

#include "client/analysis/scope.hpp"
#include "client/capture/model/sample_frames.hpp"

namespace kymo::analysis {

struct SampledTime {
  Nanos user = 0;
  Nanos kernel = 0;
  Nanos unsampled = 0;
  Nanos off_core = 0;   // runnable or blocked
  int64_t samples = 0;  // the number of those in user or kernel code

  [[nodiscard]] Nanos on_core() const { return user + kernel + unsampled; }
  void merge(const SampledTime& other);
};

/// `track` must be accounted. A reader that does not wait gets an empty result if the range needs more leaves than it
/// can expect to find in the cache together.
SampledTime sampled_time(Reader& reader, const Track& track, Range range);

}  // namespace kymo::analysis
