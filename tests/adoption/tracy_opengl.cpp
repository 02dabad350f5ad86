// Records zones through TracyOpenGL.hpp, without a window. The argument is the number of frames.
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <cstdio>
#include <cstdlib>
#include <tracy/TracyOpenGL.hpp>

namespace {

bool make_context() {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE || eglBindAPI(EGL_OPENGL_API) == EGL_FALSE) return false;
  EGLContext context = eglCreateContext(display, nullptr, nullptr, nullptr);
  if (context == nullptr || eglMakeCurrent(display, nullptr, nullptr, context) == EGL_FALSE) return false;
  GLuint picture = 0;
  GLuint target = 0;
  glGenRenderbuffers(1, &picture);
  glBindRenderbuffer(GL_RENDERBUFFER, picture);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 64, 64);
  glGenFramebuffers(1, &target);
  glBindFramebuffer(GL_FRAMEBUFFER, target);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, picture);
  return true;
}

void draw() {
  TracyGpuZone("pass");
  TracyGpuNamedZone(idle, "inactive", false);
  for (int light = 0; light < 2; ++light) {
    TracyGpuZoneCS("shadows", tracy::Color::Gray, 4);
    glClear(GL_COLOR_BUFFER_BIT);
  }
  TracyGpuZoneTransient(transient, "made at run time", true);
  glClear(GL_COLOR_BUFFER_BIT);
}

}  // namespace

int main(int count, char** arguments) {
  if (!make_context()) {
    std::fputs("no EGL driver offers OpenGL\n", stderr);
    return 1;
  }
  TracyGpuContext;
  TracyGpuContextName("main context", 12);
  for (int frames = count > 1 ? std::atoi(arguments[1]) : 1; frames > 0; --frames) {
    draw();
    glFinish();
    TracyGpuCollect;
    FrameMark;
  }
  return glGetError() == GL_NO_ERROR ? 0 : 1;
}
