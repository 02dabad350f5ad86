// The process's OpenGL contexts, by the handles that GLX or EGL gave them, and the one that is current on each thread.
#pragma once

#include "server/gpu/opengl/context.hpp"

namespace kymo::gpu::opengl {

/// The thread's context is now `handle`, or none if that is null. With a `loader`, one that is not known yet is added.
KYMO_FOR_HOOKS Context* make_current(const void* handle, Loader loader, bool is_hooked);
/// The context was destroyed. As in GLX and EGL, it lasts for as long as it is current somewhere.
KYMO_FOR_HOOKS void forget(const void* handle);

/// A thread with no current context has swapped a window.
KYMO_FOR_HOOKS void note_swap_without_context();

/// The thread's context and its handle, as `make_current` left them.
Context* current_context();
const void* current_handle();

}  // namespace kymo::gpu::opengl
