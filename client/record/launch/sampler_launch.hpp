// Gets libkymo-sampler.so into a launched program.
#pragma once

#include "client/record/observe/timers/timer_rings.hpp"
#include "client/record/target.hpp"

namespace kymo::record {

struct SamplerLaunch {
  /// These must be the last entries of the program's environment, even if it has other entries with the same names.
  std::vector<std::string> last_variables;
  RingSource rings;
};

/// The error says why the target's program cannot be sampled from inside without harm.
Result<SamplerLaunch> prepare_sampler(const Target& target, Nanos period, sources::TimerSamples samples);

}  // namespace kymo::record
