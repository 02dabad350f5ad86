#include "client/ui/canvas.hpp"

#include <backends/imgui_impl_opengl3.h>
#include <glad/gl.h>

#include "client/ui/fonts.hpp"

namespace kymo {

Result<std::unique_ptr<Canvas>> Canvas::create(float scale) {
  auto renderer = StripRenderer::create();
  if (!renderer.ok()) return renderer.error();
  ImGui::CreateContext();
  ImGui::GetIO().IniFilename = nullptr;
  if (!ImGui_ImplOpenGL3_Init("#version 330 core")) {
    ImGui::DestroyContext();
    return Error{"cannot load the OpenGL library (libGL.so.1)"};
  }
  std::unique_ptr<Canvas> canvas(new Canvas);
  canvas->renderer_ = std::move(*renderer);
  canvas->look_ = {kDarkTheme, load_fonts(scale), scale};
  apply_style(canvas->look_);
  return canvas;
}

Canvas::~Canvas() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui::DestroyContext();
}

void Canvas::set_theme(const Theme& theme) {
  if (std::exchange(look_.theme, theme).is_light != theme.is_light) apply_style(look_);
}

void Canvas::begin_frame() {
  ImGui_ImplOpenGL3_NewFrame();
  ImGui::NewFrame();
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
  ImGui::Begin("screen", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoMove |
                   ImGuiWindowFlags_NoScrollWithMouse | ImGuiWindowFlags_NoBringToFrontOnFocus);
  ImGui::PopStyleVar(2);
}

void Canvas::end_frame() {
  ImGui::End();
  ImGui::Render();
  const ImVec4 background = ImGui::ColorConvertU32ToFloat4(ink(look_.theme.background));
  glClearColor(background.x, background.y, background.z, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  strip_draws_.clear();
}

void Canvas::add_strips(const DisplayList& list, const Area& plot, std::optional<NameId> highlight) {
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  const Theme& theme = look_.theme;
  const StripRenderer::Placement placement{display.x, display.y, plot.left, plot.top, plot.height()};
  const StripRenderer::Style style{look_.scale, theme.muted, theme.accent, theme.warning, theme.danger, highlight};
  strip_draws_.emplace_back([this, &list, placement, style] { renderer_->draw(list, placement, style); });
  ImDrawList& drawing = *ImGui::GetWindowDrawList();
  drawing.AddCallback(
      [](const ImDrawList*, const ImDrawCmd* command) {
        (*static_cast<std::function<void()>*>(command->UserCallbackData))();
      },
      &strip_draws_.back());
  drawing.AddCallback(ImDrawCallback_ResetRenderState, nullptr);
}

}  // namespace kymo
