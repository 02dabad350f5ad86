#pragma once

namespace kymo {

/// Cuts a demangled signature down to the function's qualified name, in place, and returns that: no return type,
/// parameters, anonymous namespaces or ABI tags, and none of the endings that a compiler gives its copies.
char* shorten_signature(char* signature);

}  // namespace kymo
