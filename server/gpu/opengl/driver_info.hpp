// Looks up the functions, the version and the extensions of the current OpenGL context, without raising an error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kymo::gpu::opengl {

/// Looks up one of OpenGL's functions.
using Loader = void* (*)(const char* name);

template <typename Function>
void load(Function*& function, Loader loader, const std::string& name) {
  function = reinterpret_cast<Function*>(loader(name.c_str()));
}

/// What glGetString returns, or an empty text.
std::string_view text_of(Loader loader, uint32_t what);

/// 33 for "3.3 Mesa", and 20 for "OpenGL ES 2.0".
int version_in(std::string_view text);

/// The names of the extensions, each with a space before and after it.
std::string extensions_of(Loader loader, int version);

}  // namespace kymo::gpu::opengl
