// A text dump of the window's state, for the window tests.
#pragma once

#include "client/viewer/app/screen.hpp"

namespace kymo::viewer {

/// What the window shows and where, as `key=value` lines, so that a test can drive it without reading pixels.
std::string report_of(Workspace& workspace, std::span<const Screen* const> screens);

}  // namespace kymo::viewer
