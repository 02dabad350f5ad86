#pragma once

#include "client/cli/arguments.hpp"

namespace kymo {

/// `kymo render`.
Status run_render(const RenderOptions& options);

}  // namespace kymo
