// Has Node.js name its code, by setting V8's flags before it starts. Unlike NODE_OPTIONS, that shows neither in the
// environment nor in `process.execArgv`.
#pragma once

namespace kymo::sampler {

/// Returns true if the program is Node.js, and will now write a perf map that its user has not asked for.
bool request_perf_map_of_node();

}  // namespace kymo::sampler
