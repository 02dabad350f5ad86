// Creates an OpenGL context through EGL, without a display.
#include "tests/support/offscreen.hpp"

#include <glad/gl.h>

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <stdexcept>

namespace kymo::test {
namespace {

/// The default display needs X. Mesa has a platform without one, and other drivers offer their devices.
EGLDisplay open_display() {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  if (display != EGL_NO_DISPLAY && eglInitialize(display, nullptr, nullptr) == EGL_TRUE) return display;

  const auto query_devices = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
  EGLDeviceEXT device = nullptr;
  EGLint count = 0;
  if (query_devices == nullptr || query_devices(1, &device, &count) != EGL_TRUE || count == 0) return EGL_NO_DISPLAY;
  display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
  return eglInitialize(display, nullptr, nullptr) == EGL_TRUE ? display : EGL_NO_DISPLAY;
}

}  // namespace

Offscreen::Offscreen(int width, int height) : display_(open_display()), width_(width), height_(height) {
  const EGLint attributes[] = {
      EGL_CONTEXT_MAJOR_VERSION,           3,       EGL_CONTEXT_MINOR_VERSION, 3, EGL_CONTEXT_OPENGL_PROFILE_MASK,
      EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
  if (display_ != EGL_NO_DISPLAY && eglBindAPI(EGL_OPENGL_API) == EGL_TRUE)
    context_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
  if (context_ == EGL_NO_CONTEXT || eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) != EGL_TRUE ||
      gladLoadGL(eglGetProcAddress) == 0) {
    throw std::runtime_error("no EGL driver offers OpenGL 3.3; Mesa's does (libegl-mesa0, libgl1-mesa-dri)");
  }
  GLuint framebuffer = 0;
  GLuint pixels = 0;
  glGenFramebuffers(1, &framebuffer);
  glGenRenderbuffers(1, &pixels);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glBindRenderbuffer(GL_RENDERBUFFER, pixels);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, width, height);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, pixels);
  glViewport(0, 0, width, height);
}

Offscreen::~Offscreen() {
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglDestroyContext(display_, context_);
  eglTerminate(display_);
}

std::string Offscreen::renderer() const {
  return reinterpret_cast<const char*>(glGetString(GL_RENDERER));
}

Pixels Offscreen::read() const {
  Pixels pixels{width_, std::vector<uint32_t>(static_cast<size_t>(width_) * height_)};
  for (int row = 0; row < height_; ++row)
    glReadPixels(0, height_ - 1 - row, width_, 1, GL_BGRA, GL_UNSIGNED_BYTE,
                 &pixels.colors[static_cast<size_t>(row) * width_]);
  for (uint32_t& color : pixels.colors) color &= 0xffffffU;
  return pixels;
}

}  // namespace kymo::test
