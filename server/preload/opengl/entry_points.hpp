// How a program reaches the hooks: by linking to OpenGL, or by looking its functions up.
#pragma once

namespace kymo::gpu::opengl {

/// What to give a program that looked up `name` and would get `function`.
void* hook_for(const char* name, void* function);

/// The real function behind the hook `name`, from the same implementation as `function`.
void* find_sibling(const void* function, const char* name);

}  // namespace kymo::gpu::opengl
