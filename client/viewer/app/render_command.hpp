#pragma once

#include "client/cli/arguments.hpp"

namespace kymo::viewer {

/// `kymo render`.
Status run_render(const RenderOptions& options);

}  // namespace kymo::viewer
