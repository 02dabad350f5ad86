#include "client/viewer/render/strip_renderer.hpp"

#include <fmt/core.h>
#include <glad/gl.h>

#include "client/viewer/render/debug_group.hpp"
#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

constexpr const char* kVertexShader =
#include "strip.vert.inc"
    ;
constexpr const char* kFragmentShader =
#include "strip.frag.inc"
    ;

std::string definitions(size_t kind) {
  std::string text = fmt::format("#version 330 core\n#define KIND {}\n", kind);
  for (const auto& [name, value] : {std::pair{"ZONES", StripKind::zones},
                                    {"CHART", StripKind::chart},
                                    {"BARS", StripKind::bars},
                                    {"FRAMES", StripKind::frames},
                                    {"TICKS", StripKind::ticks},
                                    {"HEAT", StripKind::heat},
                                    {"STATES", StripKind::states}}) {
    text += fmt::format("#define {} {}\n", name, static_cast<int>(value));
  }
  for (const auto& [name, value] : {std::pair{"NAME_BITS", Texel::kNameBits},
                                    {"FILLED", Texel::kFilled},
                                    {"BEGINS", Texel::kBegins},
                                    {"ENDS", Texel::kEnds},
                                    {"OWN_COLOR", Texel::kOwnColor},
                                    {"ALERT", Texel::kAlert},
                                    {"OVERHEAD", Texel::kOverhead},
                                    {"GAP", Texel::kGap},
                                    {"MATCH", Texel::kMatch},
                                    {"MATCH_COLOR", kMatchColor},
                                    {"LEAST_HEAT_COLOR", kLeastHeatColor},
                                    {"MOST_HEAT_COLOR", kMostHeatColor},
                                    {"RUNNING", static_cast<uint32_t>(FunctionState::running)},
                                    {"SUSPENDED", static_cast<uint32_t>(FunctionState::suspended)}}) {
    text += fmt::format("#define {} {}u\n", name, value);
  }
  return text;
}

Status build(GLuint program, const std::string& preface) {
  std::array<char, 1024> log{};
  GLint ok = GL_TRUE;
  for (const auto& [type, source] :
       {std::pair{GL_VERTEX_SHADER, kVertexShader}, {GL_FRAGMENT_SHADER, kFragmentShader}}) {
    const GLuint shader = glCreateShader(type);
    const char* sources[] = {preface.c_str(), source};
    glShaderSource(shader, 2, sources, nullptr);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &ok);
    glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
    glAttachShader(program, shader);
    glDeleteShader(shader);
    if (ok != GL_TRUE) break;
  }
  if (ok == GL_TRUE) {
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &ok);
    glGetProgramInfoLog(program, log.size(), nullptr, log.data());
  }
  return ok == GL_TRUE ? Status() : Error{std::string("the OpenGL driver refused a shader: ") + log.data()};
}

GLuint make_texture() {
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  return texture;
}

void set_uniforms(GLuint program, const DisplayList& list, const StripRenderer::Placement& placement,
                  const StripRenderer::Style& style) {
  const auto at = [&](const char* name) { return glGetUniformLocation(program, name); };
  const auto set_color = [&](const char* name, uint32_t color) {
    const auto channel = [&](unsigned shift) { return static_cast<float>(color >> shift & 0xffU) / 255; };
    glUniform3f(at(name), channel(16), channel(8), channel(0));
  };
  glUseProgram(program);
  glUniform2f(at("target_size"), placement.target_width, placement.target_height);
  glUniform2f(at("plot_origin"), placement.left, placement.top);
  glUniform1i(at("plot_width"), list.width);
  glUniform1i(at("shows_matches"), list.shows_matches ? 1 : 0);
  glUniform1i(at("texels"), 0);
  glUniform1i(at("palette"), 1);
  glUniform1f(at("unit"), style.unit);
  glUniform1i(at("highlight"), style.highlight ? static_cast<GLint>(*style.highlight) : -1);
  set_color("neutral", style.neutral);
  set_color("accent", style.accent);
  set_color("warning", style.warning);
  set_color("danger", style.danger);
}

void clip_to_plot(const DisplayList& list, const StripRenderer::Placement& placement) {
  std::array<GLint, 4> viewport{};
  glGetIntegerv(GL_VIEWPORT, viewport.data());
  const auto pixels = [&](float length) {
    return static_cast<GLint>(length * static_cast<float>(viewport[2]) / placement.target_width);
  };
  glEnable(GL_SCISSOR_TEST);
  glScissor(pixels(placement.left), pixels(placement.target_height - placement.top - static_cast<float>(list.bottom)),
            pixels(static_cast<float>(list.width)), pixels(static_cast<float>(std::max(list.bottom - list.top, 0))));
}

struct Instance {
  Strip strip;
  GLint left;
  GLint right;
};

/// A software rasterizer pays as much for a blank pixel as for any other, so blank ends are left out.
std::vector<Instance> instances_of(const DisplayList& list) {
  std::vector<Instance> instances;
  instances.reserve(list.strips.size());
  for (const Strip& strip : list.strips) {
    const Texel* row = &list.texels[instances.size() * static_cast<size_t>(list.width)];
    const bool has_flags = strip.kind != StripKind::chart && strip.kind != StripKind::bars;
    const auto is_blank = [&](int column) { return has_flags && row[column].first == 0 && row[column].second == 0; };
    Instance& instance = instances.emplace_back(Instance{strip, 0, list.width});
    while (instance.left < instance.right && is_blank(instance.left)) ++instance.left;
    // A tick reaches into the column after it.
    while (instance.right - 2 >= instance.left && is_blank(instance.right - 2) && is_blank(instance.right - 1))
      --instance.right;
  }
  return instances;
}

}  // namespace

Result<std::unique_ptr<StripRenderer>> StripRenderer::create() {
  std::unique_ptr<StripRenderer> renderer(new StripRenderer);
  for (size_t kind = 0; kind < kKinds; ++kind) {
    renderer->programs_[kind] = glCreateProgram();
    if (Status status = build(renderer->programs_[kind], definitions(kind)); !status.ok()) return status.error();
  }
  glGenVertexArrays(1, &renderer->vertex_array_);
  glGenBuffers(1, &renderer->strips_);
  renderer->texels_ = make_texture();
  renderer->palette_ = make_texture();
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, kPaletteSize, 1, 0, GL_BGRA, GL_UNSIGNED_BYTE, palette().data());
  return renderer;
}

StripRenderer::~StripRenderer() {
  for (const GLuint program : programs_) glDeleteProgram(program);
  glDeleteVertexArrays(1, &vertex_array_);
  glDeleteBuffers(1, &strips_);
  glDeleteTextures(1, &texels_);
  glDeleteTextures(1, &palette_);
}

void StripRenderer::draw(const DisplayList& list, const Placement& placement, const Style& style) const {
  static_assert(sizeof(Strip) == 4 * sizeof(GLint) && sizeof(Texel) == 2 * sizeof(GLuint));
  if (list.strips.empty()) return;
  const DebugGroup group("timeline");
  const auto count = static_cast<GLsizei>(list.strips.size());
  clip_to_plot(list, placement);
  glEnable(GL_BLEND);
  glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_ONE_MINUS_SRC_ALPHA);

  // With a sampler that filters, as newer Dear ImGui leaves bound, an integer texture reads as zeros.
  glBindSampler(0, 0);
  glActiveTexture(GL_TEXTURE1);
  glBindTexture(GL_TEXTURE_2D, palette_);
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(GL_TEXTURE_2D, texels_);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RG32UI, list.width, count, 0, GL_RG_INTEGER, GL_UNSIGNED_INT, list.texels.data());

  glBindVertexArray(vertex_array_);
  glBindBuffer(GL_ARRAY_BUFFER, strips_);
  glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(count * sizeof(Instance)), instances_of(list).data(),
               GL_STREAM_DRAW);
  for (const GLuint attribute : {0U, 1U}) {
    glEnableVertexAttribArray(attribute);
    glVertexAttribDivisor(attribute, 1);
  }

  for (GLsizei first = 0, end = 0; first < count; first = end) {
    const StripKind kind = list.strips[first].kind;
    while (end < count && list.strips[end].kind == kind) ++end;
    const GLuint program = programs_[static_cast<size_t>(kind)];
    set_uniforms(program, list, placement, style);
    glUniform1i(glGetUniformLocation(program, "first_row"), first);
    const size_t offset = first * sizeof(Instance);
    glVertexAttribIPointer(0, 4, GL_INT, sizeof(Instance), reinterpret_cast<void*>(offset));
    glVertexAttribIPointer(1, 2, GL_INT, sizeof(Instance), reinterpret_cast<void*>(offset + sizeof(Strip)));
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, end - first);
  }
}

}  // namespace kymo::viewer
