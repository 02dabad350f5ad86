// Draws a light pass and one with four times the work, through an EGL that it loads with dlopen. It prints the pixels'
// checksum, and what it sees of OpenGL's errors, queries and state.
//
//   threads     two threads draw, each with a context
//   contexts    one thread draws with two contexts in turns
//   embedded    uses OpenGL ES
//   unswapped   never swaps
//   sleepy      sleeps in each frame
//   repeated    repeats the set-up in each frame; `unprepared` leaves it out
//   timed       prints the median nanoseconds of a frame, and of the thread's CPU time in it
//   frames=N size=N steps=N, and zones=N for as many empty zones in each frame
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <glad/gl.h>
#include <kymo/opengl.h>

#include <array>
#include <deque>
#include <mutex>
#include <thread>

#include "tests/server/gpu/frame_timer.hpp"
#include "tests/server/gpu/subject_options.hpp"

namespace kymo::test {
namespace {

void* egl_library = nullptr;
#define EGL(name) reinterpret_cast<decltype(&egl##name)>(dlsym(egl_library, "egl" #name))

constexpr const char* kVertexShader =
    "void main() { gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 0.0, 1.0); }";
constexpr const char* kFragmentShader = R"(uniform int steps; out vec4 color;
void main() {
  vec2 at = gl_FragCoord.xy * 0.01;
  for (int step = 0; step < steps; ++step) at = sin(at.yx * 1.7 + 0.3);
  color = vec4(at * 0.5 + 0.5, fract(gl_FragCoord.x * 0.01), 1.0);
})";

/// The first device, which is a GPU if there is one.
EGLDisplay open_display() {
  const auto query = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(EGL(GetProcAddress)("eglQueryDevicesEXT"));
  EGLDeviceEXT device = nullptr;
  EGLint count = 0;
  require(query != nullptr && query(1, &device, &count) != 0 && count == 1, "finding a device");
  EGLDisplay display = EGL(GetPlatformDisplay)(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
  require(EGL(Initialize)(display, nullptr, nullptr) != 0, "eglInitialize");
  return display;
}

class Painter {
 public:
  Painter(EGLDisplay display, const SubjectOptions& options) : display_(display), options_(options) {
    const bool is_embedded = options.has("embedded");
    const EGLint wanted[] = {EGL_SURFACE_TYPE,
                             EGL_PBUFFER_BIT,
                             EGL_RED_SIZE,
                             8,
                             EGL_RENDERABLE_TYPE,
                             is_embedded ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT,
                             EGL_NONE};
    const EGLint extent[] = {EGL_WIDTH, size_, EGL_HEIGHT, size_, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, is_embedded ? 2 : 3, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint count = 0;
    EGL(BindAPI)(is_embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    EGL(ChooseConfig)(display, wanted, &config, 1, &count);
    surface_ = EGL(CreatePbufferSurface)(display, config, extent);
    context_ = EGL(CreateContext)(display, config, EGL_NO_CONTEXT, version);
    make_current();
    static std::once_flag loaded;
    std::call_once(loaded, [] { require(gladLoadGL(EGL(GetProcAddress)) != 0, "loading OpenGL"); });
    // This error must still be there at the end, and be the only one.
    glEnable(0);
    if (!options.has("unprepared")) KYMO_OPENGL_SETUP(EGL(GetProcAddress));
    build_program(is_embedded ? "#version 300 es\nprecision highp float;\n" : "#version 330 core\n");
    glGenQueries(1, &query_);
    if (!is_embedded && !options.has("timed")) bind_query_buffer();
  }

  ~Painter() {
    make_current();
    std::vector<uint8_t> pixels(size_t{4} * size_ * size_);
    glReadPixels(0, 0, size_, size_, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    KYMO_OPENGL_FINISH();
    print_pixels(pixels);
    GLint bound = 0;
    GLuint passed = 0;
    if (buffer_ != 0) {
      glGetIntegerv(kQueryBufferBinding, &bound);
      glBindBuffer(kQueryBuffer, 0);
    }
    glGetQueryObjectuiv(query_, GL_QUERY_RESULT, &passed);
    const GLenum first_error = glGetError();
    std::printf("errors %x %x, passed %u, bound %d\n", first_error, glGetError(), passed, bound);
    EGL(MakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    EGL(DestroyContext)(display_, context_);
  }

  void make_current() const {
    require(EGL(MakeCurrent)(display_, surface_, surface_, context_) != 0, "eglMakeCurrent");
  }

  void draw_frame() const {
    if (options_.has("repeated")) KYMO_OPENGL_SETUP(EGL(GetProcAddress));
    if (options_.has("sleepy")) std::this_thread::sleep_for(std::chrono::milliseconds(45));
    {
      KYMO_OPENGL_ZONE("scene");
      glClear(GL_COLOR_BUFFER_BIT);
      glBeginQuery(GL_ANY_SAMPLES_PASSED, query_);
      draw_pass("light", 1);
      glEndQuery(GL_ANY_SAMPLES_PASSED);
      draw_pass("heavy", 4);
      for (int count = options_.number("zones", 0); count > 0; --count) {
        KYMO_OPENGL_ZONE("empty");
      }
    }
    if (!options_.has("unswapped")) swap_(display_, surface_);
    glFinish();
  }

 private:
  static constexpr GLenum kQueryBuffer = 0x9192;
  static constexpr GLenum kQueryBufferBinding = 0x9193;

  void build_program(const char* preface) {
    program_ = glCreateProgram();
    for (const GLenum stage : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
      const std::array texts{preface, stage == GL_VERTEX_SHADER ? kVertexShader : kFragmentShader};
      const GLuint shader = glCreateShader(stage);
      glShaderSource(shader, texts.size(), texts.data(), nullptr);
      glCompileShader(shader);
      glAttachShader(program_, shader);
    }
    glLinkProgram(program_);
    glUseProgram(program_);
    GLuint vertices = 0;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
  }

  /// While it is bound, asking for a query's result writes to it, or fails.
  void bind_query_buffer() {
    glGenBuffers(1, &buffer_);
    glBindBuffer(kQueryBuffer, buffer_);
    glBufferData(kQueryBuffer, 8, nullptr, GL_DYNAMIC_READ);
  }

  void draw_pass(const char* name, int work) const {
    push_group_(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
    {
      KYMO_OPENGL_ZONE_DYNAMIC("draw " + std::to_string(work));
      glUniform1i(glGetUniformLocation(program_, "steps"), work * steps_);
      glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    pop_group_();
  }

  EGLDisplay display_;
  const SubjectOptions& options_;
  const int size_ = options_.number("size", 256);
  const int steps_ = options_.number("steps", 30);
  decltype(&eglSwapBuffers) swap_ = EGL(SwapBuffers);
  PFNGLPUSHDEBUGGROUPPROC push_group_ =
      reinterpret_cast<PFNGLPUSHDEBUGGROUPPROC>(EGL(GetProcAddress)("glPushDebugGroup"));
  PFNGLPOPDEBUGGROUPPROC pop_group_ = EGL(GetProcAddress)("glPopDebugGroup");
  EGLSurface surface_ = nullptr;
  EGLContext context_ = nullptr;
  GLuint program_ = 0;
  GLuint query_ = 0;
  GLuint buffer_ = 0;
};

void paint(EGLDisplay display, const SubjectOptions& options) {
  std::deque<Painter> painters;
  painters.emplace_back(display, options);
  if (options.has("contexts")) painters.emplace_back(display, options);
  START_PEER();
  FrameTimer timer(options.has("timed"));
  for (int frame = 0; frame < options.number("frames", 20); ++frame) {
    for (const Painter& painter : painters) {
      if (painters.size() > 1) painter.make_current();
      painter.draw_frame();
    }
    COLLECT_FOR_PEER();
    timer.end_frame();
  }
}

}  // namespace
}  // namespace kymo::test

int main(int count, char** words) {
  using namespace kymo::test;
  const SubjectOptions options{{words + 1, words + count}};
  require(dlsym(RTLD_DEFAULT, "eglSwapBuffers") == nullptr, "finding no EGL before it is loaded");
  egl_library = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
  require(egl_library != nullptr, "loading EGL");
  EGLDisplay display = open_display();
  std::thread other;
  if (options.has("threads")) other = std::thread([&] { paint(display, options); });
  paint(display, options);
  if (other.joinable()) other.join();
  EGL(Terminate)(display);
}
