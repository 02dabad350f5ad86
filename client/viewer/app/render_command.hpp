// The `kymo render` command, which prints a capture's timeline to a file without a window.
#pragma once

#include "client/cli/arguments.hpp"

namespace kymo::viewer {

/// Writes the picture to `options.output`, and any warnings to the standard error stream.
Status run_render(const RenderOptions& options);

}  // namespace kymo::viewer
