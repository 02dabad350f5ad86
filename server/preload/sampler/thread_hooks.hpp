// What the sampler's hooks on thread creation tell the rest of the library.
#pragma once

namespace kymo::sampler {

/// Whether the program has ever started a thread.
bool has_created_threads();

}  // namespace kymo::sampler
