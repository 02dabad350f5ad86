#pragma once

#include <set>
#include <string_view>

#include "client/viewer/widgets/look.hpp"

namespace kymo::viewer {

/// Those that a tarball has under its prefix join the system's. Call it before any text is set.
void add_bundled_fonts();

/// Fills Dear ImGui's atlas from the system's fonts. One that is missing gives way to the system's default. `typed`
/// are letters beyond the plain ones, which text fields need there.
Fonts load_fonts(float scale, const std::set<char32_t>& typed);

/// The atlas always has it, and it needs no shaping: Latin, Greek, Cyrillic, some signs, and the icons.
bool is_plain(char32_t letter);
bool is_plain(std::string_view text);

}  // namespace kymo::viewer
