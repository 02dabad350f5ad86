#pragma once

#include "client/ui/look.hpp"

namespace kymo {

/// Fills Dear ImGui's atlas from the system's fonts. One that is missing gives way to the system's default.
Fonts load_fonts(float scale);

}  // namespace kymo
