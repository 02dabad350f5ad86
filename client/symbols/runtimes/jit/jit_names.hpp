// Interprets the names that just-in-time compilers give their code in perf maps and jitdump files.
#pragma once

#include <optional>

#include "client/symbols/native/code_frame.hpp"

namespace kymo::symbols {

/// The function in a name of V8's, such as "JS:*parse /app/main.js:12:3". All of a function's tiers of compilation give
/// the same. None for a name of another form.
std::optional<CodeFrame> javascript_function(std::string_view name);

/// Whether the code is a part of V8's interpreter.
inline bool is_bytecode_handler(std::string_view name) {
  return name.starts_with("BytecodeHandler:");
}

inline bool is_code_of_v8(std::string_view name) {
  return is_bytecode_handler(name) || name.starts_with("Builtin:") || name.starts_with("RegExp:");
}

}  // namespace kymo::symbols
