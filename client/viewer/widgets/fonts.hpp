// Finds fonts with Fontconfig, and loads them into Dear ImGui's atlas.
#pragma once

#include <set>
#include <string_view>

#include "client/viewer/widgets/window_style.hpp"

namespace kymo::viewer {

/// Adds the fonts that a tarball has under share/kymo/fonts to the system's. Call it before any text is laid out.
void add_bundled_fonts();

/// Fills Dear ImGui's atlas from the system's fonts. A missing font is replaced by the system's default. `typed` has
/// the characters beyond the plain ones that text fields need in the atlas.
Fonts load_fonts(float scale, const std::set<char32_t>& typed);

/// Whether a character is plain: always in the atlas, with no need for shaping. Latin, Greek, Cyrillic, some signs and
/// the icons are plain.
bool is_plain(char32_t letter);
bool is_plain(std::string_view text);

}  // namespace kymo::viewer
