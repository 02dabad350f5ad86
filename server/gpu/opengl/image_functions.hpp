// The part of OpenGL, GLX and EGL that window_images.cpp uses. The constants are those of the Khronos registry.
#pragma once

#include <cstddef>

#include "server/gpu/opengl/driver_info.hpp"

namespace kymo::gpu::opengl {

namespace gl {
constexpr uint32_t kNone = 0;
constexpr uint32_t kFrontLeft = 0x0400;
constexpr uint32_t kBackLeft = 0x0402;
constexpr uint32_t kBack = 0x0405;
constexpr uint32_t kReadBuffer = 0x0C02;
constexpr uint32_t kScissorTest = 0x0C11;
constexpr uint32_t kDoubleBuffer = 0x0C32;
constexpr uint32_t kPackRowLength = 0x0D02;
constexpr uint32_t kPackSkipRows = 0x0D03;
constexpr uint32_t kPackSkipPixels = 0x0D04;
constexpr uint32_t kPackAlignment = 0x0D05;
constexpr uint32_t kUnsignedByte = 0x1401;
constexpr uint32_t kRgba = 0x1908;
constexpr uint32_t kVersion = 0x1F02;
constexpr uint32_t kNearest = 0x2600;
constexpr uint32_t kLinear = 0x2601;
constexpr uint32_t kRgb8 = 0x8051;
constexpr uint32_t kRgb10 = 0x8052;
constexpr uint32_t kRgba8 = 0x8058;
constexpr uint32_t kRgb10A2 = 0x8059;
constexpr uint32_t kSampleBuffers = 0x80A8;
constexpr uint32_t kColorEncoding = 0x8210;
constexpr uint32_t kComponentType = 0x8211;
constexpr uint32_t kRedSize = 0x8212;
constexpr uint32_t kGreenSize = 0x8213;
constexpr uint32_t kAlphaSize = 0x8215;
constexpr uint32_t kMaxRenderbufferSize = 0x84E8;
constexpr uint32_t kPackInvertMesa = 0x8758;
constexpr uint32_t kStreamRead = 0x88E1;
constexpr uint32_t kPixelPackBuffer = 0x88EB;
constexpr uint32_t kPixelPackBufferBinding = 0x88ED;
constexpr uint32_t kUnsignedNormalized = 0x8C17;
constexpr uint32_t kSrgb = 0x8C40;
constexpr uint32_t kSrgb8 = 0x8C41;
constexpr uint32_t kSrgb8Alpha8 = 0x8C43;
constexpr uint32_t kRasterizerDiscard = 0x8C89;
constexpr uint32_t kDrawFramebufferBinding = 0x8CA6;
constexpr uint32_t kRenderbufferBinding = 0x8CA7;
constexpr uint32_t kReadFramebuffer = 0x8CA8;
constexpr uint32_t kDrawFramebuffer = 0x8CA9;
constexpr uint32_t kReadFramebufferBinding = 0x8CAA;
constexpr uint32_t kObjectType = 0x8CD0;
constexpr uint32_t kFramebufferComplete = 0x8CD5;
constexpr uint32_t kColorAttachment0 = 0x8CE0;
constexpr uint32_t kRenderbuffer = 0x8D41;
constexpr uint32_t kRgb565 = 0x8D62;
constexpr uint32_t kFramebufferSrgb = 0x8DB9;
constexpr uint32_t kSyncCommandsComplete = 0x9117;
constexpr uint32_t kTimeoutExpired = 0x911B;
constexpr uint32_t kWaitFailed = 0x911D;
constexpr uint32_t kColorBufferBit = 0x4000;
constexpr uint32_t kMapReadBit = 1;
constexpr uint32_t kSyncFlushBit = 1;

constexpr int32_t kEglHeight = 0x3056;
constexpr int32_t kEglWidth = 0x3057;
constexpr int32_t kEglRead = 0x305A;
constexpr int32_t kGlxWidth = 0x801D;
constexpr int32_t kGlxHeight = 0x801E;
}  // namespace gl

/// X(result, name, parameters). OpenGL 3.2 and OpenGL ES 3.0 have them all.
#define KYMO_IMAGE_FUNCTIONS(X)                                                                   \
  X(void, BindBuffer, (uint32_t, uint32_t))                                                       \
  X(void, BindFramebuffer, (uint32_t, uint32_t))                                                  \
  X(void, BindRenderbuffer, (uint32_t, uint32_t))                                                 \
  X(void, BlitFramebuffer,                                                                        \
    (int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, uint32_t, uint32_t)) \
  X(void, BufferData, (uint32_t, ptrdiff_t, const void*, uint32_t))                               \
  X(uint32_t, CheckFramebufferStatus, (uint32_t))                                                 \
  X(uint32_t, ClientWaitSync, (void*, uint32_t, uint64_t))                                        \
  X(void, DeleteSync, (void*))                                                                    \
  X(void, Disable, (uint32_t))                                                                    \
  X(void, Enable, (uint32_t))                                                                     \
  X(void*, FenceSync, (uint32_t, uint32_t))                                                       \
  X(void, FramebufferRenderbuffer, (uint32_t, uint32_t, uint32_t, uint32_t))                      \
  X(void, GenBuffers, (int32_t, uint32_t*))                                                       \
  X(void, GenFramebuffers, (int32_t, uint32_t*))                                                  \
  X(void, GenRenderbuffers, (int32_t, uint32_t*))                                                 \
  X(void, GetFramebufferAttachmentParameteriv, (uint32_t, uint32_t, uint32_t, int32_t*))          \
  X(void, GetIntegerv, (uint32_t, int32_t*))                                                      \
  X(uint8_t, IsEnabled, (uint32_t))                                                               \
  X(void*, MapBufferRange, (uint32_t, ptrdiff_t, ptrdiff_t, uint32_t))                            \
  X(void, PixelStorei, (uint32_t, int32_t))                                                       \
  X(void, ReadBuffer, (uint32_t))                                                                 \
  X(void, ReadPixels, (int32_t, int32_t, int32_t, int32_t, uint32_t, uint32_t, void*))            \
  X(void, RenderbufferStorage, (uint32_t, uint32_t, int32_t, int32_t))                            \
  X(uint8_t, UnmapBuffer, (uint32_t))

struct ImageFunctions {
#define KYMO_DECLARE(result, name, parameters) \
  result(*name) parameters = nullptr;  // NOLINT(bugprone-macro-parentheses)
  KYMO_IMAGE_FUNCTIONS(KYMO_DECLARE)
#undef KYMO_DECLARE
  // Only where each viewport has a scissor test of its own.
  void (*Enablei)(uint32_t, uint32_t) = nullptr;
  void (*Disablei)(uint32_t, uint32_t) = nullptr;
  // Only those of the context's own window system may be called.
  uintptr_t (*eglGetCurrentSurface)(int32_t) = nullptr;
  uint32_t (*eglQuerySurface)(void*, uintptr_t, int32_t, uint32_t*) = nullptr;
  uintptr_t (*glXGetCurrentReadDrawable)() = nullptr;
  void (*glXQueryDrawable)(void*, uintptr_t, int32_t, uint32_t*) = nullptr;

  bool is_embedded = false;
  bool has_pack_invert = false;

  [[nodiscard]] uint32_t integer(uint32_t name) const {
    int32_t value = 0;
    GetIntegerv(name, &value);
    return static_cast<uint32_t>(value);
  }
};

}  // namespace kymo::gpu::opengl
