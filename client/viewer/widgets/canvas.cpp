#include "client/viewer/widgets/canvas.hpp"

#include <glad/gl.h>

#include "client/viewer/render/debug_group.hpp"
#include "client/viewer/widgets/fonts.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

Result<std::unique_ptr<Canvas>> Canvas::create(float scale) {
  auto renderer = StripRenderer::create();
  if (!renderer.ok()) return renderer.error();
  ImGuiContext* context = ImGui::CreateContext();
  ImGui::SetCurrentContext(context);
  ImGui::GetIO().IniFilename = nullptr;
  ImGui::GetIO().ConfigInputTextCursorBlink = false;  // so that an idle window need not be drawn
  if (!ImGui_ImplOpenGL3_Init("#version 330 core")) {
    ImGui::DestroyContext();
    return Error{"cannot load the OpenGL library (libGL.so.1)"};
  }
  std::unique_ptr<Canvas> canvas(new Canvas);
  canvas->context_ = context;
  canvas->renderer_ = std::move(*renderer);
  canvas->style_ = {{kDarkTheme, scale}, load_fonts(scale, {})};
  ImGui::GetIO().UserData = &canvas->shaped_text_;
  apply_style(canvas->style_);
  return canvas;
}

Canvas::~Canvas() {
  select();
  ImGui_ImplOpenGL3_Shutdown();
  ImGui::DestroyContext();
}

void Canvas::set_style(const Style& style) {
  const Style before = std::exchange(static_cast<Style&>(style_), style);
  if (before.scale != style.scale) {
    shaped_text_.clear();
    reload_fonts();
  }
  if (before.scale != style.scale || before.theme.is_light != style.theme.is_light) apply_style(style_);
}

void Canvas::reload_fonts() {
  replace_fonts([&] { style_.fonts = load_fonts(style_.scale, shaped_text_.typed()); });
  typed_letters_ = shaped_text_.typed().size();
}

void Canvas::begin_frame() {
  if (lacks_letters()) reload_fonts();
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
  const ImVec4 background = ImGui::ColorConvertU32ToFloat4(ink(style_.theme.background));
  // The clear is the plot's only background, since a software rasterizer pays for every pixel that is drawn twice.
  glClearColor(background.x, background.y, background.z, 1);
  const DebugGroup group("window");
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  strip_draws_.clear();
  shaped_text_.sweep();
}

void Canvas::fill(const Area& area, Rgba color, float rounding) {
  viewer::fill(area, color, rounding);
}

void Canvas::triangle(const std::array<PixelPoint, 3>& corners, Rgba color) {
  const auto& [first, second, third] = corners;
  ImGui::GetWindowDrawList()->AddTriangleFilled({first.x, first.y}, {second.x, second.y}, {third.x, third.y}, color);
}

void Canvas::line(PixelPoint from, PixelPoint to, Rgba color, float thickness) {
  ImGui::GetWindowDrawList()->AddLine({from.x, from.y}, {to.x, to.y}, color, thickness);
}

float Canvas::width_of(std::string_view text, Font font) {
  const WithFont with(style_.fonts[font]);
  return viewer::width_of(text);
}

float Canvas::text(const Area& area, std::string_view text, uint32_t color, Font font, Side side) {
  const WithFont with(style_.fonts[font]);
  return draw_text(area, text, color, side);
}

void Canvas::push_clip(const Area& area) {
  ImGui::PushClipRect(top_left(area), bottom_right(area), true);
}

void Canvas::pop_clip() {
  ImGui::PopClipRect();
}

void Canvas::strips(const DisplayList& list, const Area& plot, std::optional<NameId> highlight) {
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  const Theme& theme = style_.theme;
  const StripRenderer::Placement placement{display.x, display.y, plot.left, plot.top};
  const StripRenderer::Style style{style_.scale, theme.muted, theme.accent, theme.warning, theme.danger, highlight};
  strip_draws_.emplace_back([this, &list, placement, style] { renderer_->draw(list, placement, style); });
  ImDrawList& drawing = *ImGui::GetWindowDrawList();
  drawing.AddCallback(
      [](const ImDrawList*, const ImDrawCmd* command) {
        (*static_cast<std::function<void()>*>(command->UserCallbackData))();
      },
      &strip_draws_.back());
  drawing.AddCallback(ImDrawCallback_ResetRenderState, nullptr);
}

}  // namespace kymo::viewer
