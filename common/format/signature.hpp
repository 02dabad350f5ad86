// How functions are named, as far as both the server and the client need to know.
#pragma once

#include <string_view>

namespace kymo {

/// The unit of a site that is named after its function, as by KYMO_FUNCTION, and not by the user. Such a site is told
/// apart from other functions of its name.
constexpr std::string_view kFunctionUnit = "function";
/// As kFunctionUnit, for the one function of a name that keeps the plain name. Only importers write it.
constexpr std::string_view kLeadingFunctionUnit = "function*";

/// Cuts a demangled signature down to the function's qualified name, in place, and returns that: no return type,
/// parameters, anonymous namespaces or ABI tags, and none of the endings that a compiler gives its copies.
char* shorten_signature(char* signature);

}  // namespace kymo
