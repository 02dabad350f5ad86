// Reversible backslash escapes, for text formats that Kymo both writes and reads.
#pragma once

#include <string>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

/// As `printable`, but such that an importer can undo it: a backslash is doubled where it could start an escape. The
/// characters of `also` become escapes too.
std::string escaped(std::string_view text, std::string_view also = {});

/// Undoes `escaped`: \\, \n, \t, \xHH and \uHHHH. Any other backslash stands for itself.
std::string unescaped(std::string_view text);

/// The escape for one byte, such as "\x2c".
std::string escape_of(char byte);

}  // namespace kymo::formats
