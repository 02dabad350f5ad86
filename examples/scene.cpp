// A small OpenGL scene with two planted faults: one pass is slow, and a shader is compiled in the middle of a frame.
//
//   kymo view --gpu -- kymo-scene [FRAMES]
#include <glad/gl.h>
// GLFW comes after the loader.
#include <GLFW/glfw3.h>
#include <kymo/opengl.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kWidth = 480;
constexpr int kHeight = 270;
constexpr long kFramesPerLevel = 100;

constexpr const char* kCorners = R"(
out vec2 at;
void main() {
  at = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
  gl_Position = vec4(at * 2.0 - 1.0, 0.0, 1.0);
})";

constexpr const char* kSky = "color = vec4(mix(vec3(0.9, 0.6, 0.4), vec3(0.2, 0.3, 0.6), at.y), 1.0);";
constexpr const char* kHills = R"(
float height = 0.35 + 0.1 * sin(at.x * 7.0 + time) + 0.04 * sin(at.x * 19.0 + time * 2.0);
color = vec4(0.1, 0.3, 0.2, step(at.y, height));)";
// The slow pass: far more steps than anyone can see.
constexpr const char* kFog = R"(
float density = 0.0;
for (int step = 0; step < steps; ++step) density += sin(at.x * 9.0 + time + float(step) * 0.01) * sin(at.y * 6.0);
color = vec4(vec3(0.9), 0.15 + 0.15 * density / float(steps));)";

GLuint compile(const std::string& body) {
  const std::string version = "#version 330 core\n";
  const std::string fragment =
      "in vec2 at; out vec4 color; uniform float time; uniform int steps;\nvoid main() {" + body + "}";
  const GLuint program = glCreateProgram();
  for (const GLenum stage : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
    const std::string source = version + (stage == GL_VERTEX_SHADER ? kCorners : fragment);
    const char* text = source.c_str();
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
  }
  glLinkProgram(program);
  return program;
}

/// The hitch. Each level's stars are new to the driver, so its cache cannot help.
GLuint load_stars() {
  KYMO_ZONE("load level");
  std::string body = "float light = 0.0;";
  int64_t seed = kymo_now();
  const auto next = [&] {
    seed = (seed % 65521 * 171 + 7) % 65521;
    return std::to_string(static_cast<double>(seed) / 65521);
  };
  for (int star = 0; star < 60; ++star)
    body += "light += step(distance(at, vec2(" + next() + ", 0.5 + " + next() + " * 0.5)), 0.004);";
  return compile(body + "color = vec4(vec3(1.0), light);");
}

void draw(GLuint program, long frame) {
  glUseProgram(program);
  glUniform1f(glGetUniformLocation(program, "time"), static_cast<float>(frame) / 60);
  glUniform1i(glGetUniformLocation(program, "steps"), 100);
  glDrawArrays(GL_TRIANGLES, 0, 3);
}

}  // namespace

int main(int count, char** words) {
  const long frames = count > 1 ? std::strtol(words[1], nullptr, 10) : -1;
  glfwInit();
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  GLFWwindow* window = glfwCreateWindow(kWidth, kHeight, "Kymo's scene", nullptr, nullptr);
  if (window == nullptr) {
    std::fputs("kymo-scene: cannot open a window with OpenGL 3.3\n", stderr);
    return 1;
  }
  glfwMakeContextCurrent(window);
  gladLoadGL(glfwGetProcAddress);
  KYMO_OPENGL_SETUP(glfwGetProcAddress);

  GLuint vertices = 0;
  glGenVertexArrays(1, &vertices);
  glBindVertexArray(vertices);
  glEnable(GL_BLEND);
  glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
  const GLuint sky = compile(kSky);
  const GLuint hills = compile(kHills);
  const GLuint fog = compile(kFog);
  GLuint stars = load_stars();

  for (long frame = 0; frame != frames && glfwWindowShouldClose(window) == 0; ++frame) {
    glfwPollEvents();
    if (frame % kFramesPerLevel == kFramesPerLevel - 1) {
      glDeleteProgram(stars);
      stars = load_stars();
    }
    {
      KYMO_ZONE("render");
      for (const auto& [name, program] : {std::pair{"sky", sky}, {"stars", stars}, {"hills", hills}, {"fog", fog}}) {
        KYMO_OPENGL_ZONE_DYNAMIC(name);
        draw(program, frame);
      }
    }
    glfwSwapBuffers(window);
  }
  glFinish();
  KYMO_OPENGL_FINISH();
  glfwTerminate();
}
