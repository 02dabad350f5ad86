#pragma once

#include <string>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

/// As `printable`, but such that an importer can undo it: a backslash is doubled where it could start an escape. The
/// characters of `also` become escapes too.
std::string escaped(std::string_view text, std::string_view also = {});

/// Undoes that: \\, \n, \t, \xHH and \uHHHH. Any other backslash stands for itself.
std::string unescaped(std::string_view text);

/// "\x2c".
std::string escape_of(char byte);

}  // namespace kymo::formats
