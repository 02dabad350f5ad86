// The two entries of the environment that bring the sampler into a program. The program never sees them: they are
// taken out before it starts, and put back for each program that it runs.
#pragma once

#include "server/observe/sources/sample_ring.hpp"

namespace kymo::sampler {

/// Takes the entries out of `environ`, and remembers them. None if they are not there.
std::optional<sources::SamplerSettings> take_entries();

}  // namespace kymo::sampler
