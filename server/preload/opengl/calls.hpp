// What happens around the calls of OpenGL, GLX and EGL that libkymo-opengl.so hooks. entry_points.cpp routes them here.
#pragma once

#include <kymo/kymo.h>

#include <array>
#include <cstdint>
#include <tuple>

namespace kymo::gpu::opengl {

/// No hooked function has more than 12 parameters, or one of a floating-point type. On x86-64 and AArch64 each
/// argument then takes one word, and spare ones do no harm, so one signature serves them all.
using Word = uintptr_t;
using Arguments = std::array<Word, 12>;
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

struct Call {
  AnyFunction function;
  kymo_site& site;  // has the function's name
  const Arguments& arguments;

  /// Runs the real function.
  Word operator()() const { return std::apply(function, arguments); }  // NOLINT(modernize-use-nodiscard): most are void

  template <typename T>
  [[nodiscard]] T* pointer(size_t index) const {
    return reinterpret_cast<T*>(arguments[index]);  // NOLINT(performance-no-int-to-ptr): it was passed as a pointer
  }
  [[nodiscard]] int32_t integer(size_t index) const { return static_cast<int32_t>(arguments[index]); }
};

Word on_work(const Call& call);
Word on_slow_call(const Call& call);
Word on_status_query(const Call& call);
Word on_finish(const Call& call);
Word on_fence_wait(const Call& call);
Word on_swap(const Call& call);
Word on_push_group(const Call& call);
Word on_push_marker(const Call& call);
Word on_pop_group(const Call& call);
Word on_new_list(const Call& call);
Word on_end_list(const Call& call);
Word on_get_integer(const Call& call);
Word on_get_boolean(const Call& call);
Word on_create_context(const Call& call);
Word on_destroy_context(const Call& call);
Word on_glx_make_current(const Call& call);
Word on_glx_make_context_current(const Call& call);
Word on_egl_make_current(const Call& call);
Word on_egl_release_thread(const Call& call);
Word on_get_address(const Call& call);

/// X(function, handler)
#define KYMO_OPENGL_HOOKS(X)                                \
  X(glXGetProcAddress, on_get_address)                      \
  X(glXGetProcAddressARB, on_get_address)                   \
  X(eglGetProcAddress, on_get_address)                      \
  X(eglInitialize, on_slow_call)                            \
  X(glXCreateContext, on_create_context)                    \
  X(glXCreateNewContext, on_create_context)                 \
  X(glXCreateContextAttribsARB, on_create_context)          \
  X(eglCreateContext, on_create_context)                    \
  X(glXDestroyContext, on_destroy_context)                  \
  X(eglDestroyContext, on_destroy_context)                  \
  X(glXMakeCurrent, on_glx_make_current)                    \
  X(glXMakeContextCurrent, on_glx_make_context_current)     \
  X(glXMakeCurrentReadSGI, on_glx_make_context_current)     \
  X(eglMakeCurrent, on_egl_make_current)                    \
  X(eglReleaseThread, on_egl_release_thread)                \
  X(glXSwapBuffers, on_swap)                                \
  X(eglSwapBuffers, on_swap)                                \
  X(eglSwapBuffersWithDamageKHR, on_swap)                   \
  X(eglSwapBuffersWithDamageEXT, on_swap)                   \
  X(glPushDebugGroup, on_push_group)                        \
  X(glPushDebugGroupKHR, on_push_group)                     \
  X(glPushGroupMarkerEXT, on_push_marker)                   \
  X(glPopDebugGroup, on_pop_group)                          \
  X(glPopDebugGroupKHR, on_pop_group)                       \
  X(glPopGroupMarkerEXT, on_pop_group)                      \
  X(glNewList, on_new_list)                                 \
  X(glEndList, on_end_list)                                 \
  X(glGetIntegerv, on_get_integer)                          \
  X(glGetBooleanv, on_get_boolean)                          \
  X(glCompileShader, on_slow_call)                          \
  X(glCompileShaderARB, on_slow_call)                       \
  X(glSpecializeShader, on_slow_call)                       \
  X(glCreateShaderProgramv, on_slow_call)                   \
  X(glLinkProgram, on_slow_call)                            \
  X(glLinkProgramARB, on_slow_call)                         \
  X(glProgramBinary, on_slow_call)                          \
  X(glProgramBinaryOES, on_slow_call)                       \
  X(glProgramStringARB, on_slow_call)                       \
  X(glGetShaderiv, on_status_query)                         \
  X(glGetProgramiv, on_status_query)                        \
  X(glFinish, on_finish)                                    \
  X(glReadPixels, on_finish)                                \
  X(glReadnPixels, on_finish)                               \
  X(glGetTexImage, on_finish)                               \
  X(glGetTextureImage, on_finish)                           \
  X(glGetTextureSubImage, on_finish)                        \
  X(glGetCompressedTexImage, on_finish)                     \
  X(glGetBufferSubData, on_finish)                          \
  X(glGetNamedBufferSubData, on_finish)                     \
  X(glClientWaitSync, on_fence_wait)                        \
  X(glClear, on_work)                                       \
  X(glClearBufferfv, on_work)                               \
  X(glClearBufferiv, on_work)                               \
  X(glClearBufferuiv, on_work)                              \
  X(glClearNamedFramebufferfv, on_work)                     \
  X(glBegin, on_work)                                       \
  X(glCallList, on_work)                                    \
  X(glCallLists, on_work)                                   \
  X(glDrawPixels, on_work)                                  \
  X(glDrawArrays, on_work)                                  \
  X(glDrawArraysIndirect, on_work)                          \
  X(glDrawArraysInstanced, on_work)                         \
  X(glDrawArraysInstancedARB, on_work)                      \
  X(glDrawArraysInstancedBaseInstance, on_work)             \
  X(glDrawElements, on_work)                                \
  X(glDrawElementsBaseVertex, on_work)                      \
  X(glDrawElementsIndirect, on_work)                        \
  X(glDrawElementsInstanced, on_work)                       \
  X(glDrawElementsInstancedARB, on_work)                    \
  X(glDrawElementsInstancedBaseVertex, on_work)             \
  X(glDrawElementsInstancedBaseInstance, on_work)           \
  X(glDrawElementsInstancedBaseVertexBaseInstance, on_work) \
  X(glDrawRangeElements, on_work)                           \
  X(glDrawRangeElementsEXT, on_work)                        \
  X(glDrawRangeElementsBaseVertex, on_work)                 \
  X(glMultiDrawArrays, on_work)                             \
  X(glMultiDrawArraysIndirect, on_work)                     \
  X(glMultiDrawElements, on_work)                           \
  X(glMultiDrawElementsBaseVertex, on_work)                 \
  X(glMultiDrawElementsIndirect, on_work)                   \
  X(glDispatchCompute, on_work)                             \
  X(glDispatchComputeIndirect, on_work)                     \
  X(glBlitFramebuffer, on_work)                             \
  X(glBlitFramebufferEXT, on_work)                          \
  X(glBlitNamedFramebuffer, on_work)

}  // namespace kymo::gpu::opengl
