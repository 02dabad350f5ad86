// The viewer's window and its event loop.
#pragma once

#include "client/cli/arguments.hpp"

namespace kymo::viewer {

/// Runs the viewer until the user quits. It fails only when there can be no window.
Status run_window(const ViewOptions& options);

}  // namespace kymo::viewer
