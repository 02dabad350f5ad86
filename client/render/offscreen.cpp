#include "client/render/offscreen.hpp"

#include <glad/gl.h>

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <png.h>
#include <sys/stat.h>

#include "client/capture/file.hpp"

namespace kymo {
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

Result<std::unique_ptr<Offscreen>> Offscreen::create(int width, int height) {
  const Error missing{
      "cannot draw off screen: no EGL driver offers OpenGL 3.3; Mesa's does (libegl-mesa0, libgl1-mesa-dri)"};
  std::unique_ptr<Offscreen> self(new Offscreen);
  self->width_ = width;
  self->height_ = height;
  self->display_ = open_display();
  if (self->display_ == EGL_NO_DISPLAY || eglBindAPI(EGL_OPENGL_API) != EGL_TRUE) return missing;
  const EGLint attributes[] = {
      EGL_CONTEXT_MAJOR_VERSION,           3,       EGL_CONTEXT_MINOR_VERSION, 3, EGL_CONTEXT_OPENGL_PROFILE_MASK,
      EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
  self->context_ = eglCreateContext(self->display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
  if (self->context_ == EGL_NO_CONTEXT ||
      eglMakeCurrent(self->display_, EGL_NO_SURFACE, EGL_NO_SURFACE, self->context_) != EGL_TRUE ||
      gladLoadGL(eglGetProcAddress) == 0) {
    return missing;
  }

  GLuint framebuffer = 0;
  GLuint pixels = 0;
  glGenFramebuffers(1, &framebuffer);
  glGenRenderbuffers(1, &pixels);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glBindRenderbuffer(GL_RENDERBUFFER, pixels);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, width, height);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, pixels);
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
    return Error{"the OpenGL driver cannot draw a picture of that size"};
  }
  glViewport(0, 0, width, height);
  return self;
}

Offscreen::~Offscreen() {
  if (display_ == EGL_NO_DISPLAY) return;
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  if (context_ != EGL_NO_CONTEXT) eglDestroyContext(display_, context_);
  eglTerminate(display_);
}

void Offscreen::finish() {
  glFinish();
}

Image Offscreen::read() const {
  const size_t stride = 3 * static_cast<size_t>(width_);
  Image image{width_, height_, std::vector<uint8_t>(stride * static_cast<size_t>(height_))};
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  for (int row = 0; row < height_; ++row) {
    glReadPixels(0, height_ - 1 - row, width_, 1, GL_RGB, GL_UNSIGNED_BYTE,
                 &image.rgb[stride * static_cast<size_t>(row)]);
  }
  return image;
}

Status write_png(const Image& image, const std::string& path) {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = static_cast<png_uint_32>(image.width);
  header.height = static_cast<png_uint_32>(image.height);
  header.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::vector<uint8_t> bytes(size);
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, image.rgb.data(), 0, nullptr) == 0) {
    return Error{"cannot write " + path + ": " + header.message};
  }
  Status status = write_whole_file(path, Bytes(bytes).first(size));
  // Unlike a capture, a picture is made to be shown.
  const mode_t mask = umask(0);
  umask(mask);
  if (status.ok()) chmod(path.c_str(), 0666 & ~mask);
  return status;
}

}  // namespace kymo
