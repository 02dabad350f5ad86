// The Source panel: the chosen function's file, with times or samples in the margin.
#include "client/analysis/units.hpp"
#include "client/viewer/app/source_commands.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

uint32_t color_of(Syntax syntax, const Theme& theme) {
  switch (syntax) {
    case Syntax::keyword: return theme.accent;
    case Syntax::number: return theme.danger;
    case Syntax::text: return theme.good;
    case Syntax::comment: return theme.muted;
    case Syntax::directive: return theme.warning;
    default: return theme.text;
  }
}

float time_width(const WindowStyle& style) {
  const WithFont font(style.fonts.code);
  return width_of("00.00 ms") + style(14);
}

/// Draws the heading of the time margin, and returns the rest of the line.
Area show_time_heading(const WindowStyle& style, const Area& line) {
  const float right = line.left + time_width(style);
  const WithFont font(style.fonts.small);
  draw_text({line.left, line.top, right - style(6), line.bottom}, "inclusive", style.theme.muted, Side::right);
  return {right, line.top, line.right, line.bottom};
}

void show_line(const PanelContext& panel, const SourceView& view, uint32_t number, float width) {
  const WindowStyle& style = panel.style;
  const SourceLine& line = view.file.lines[number - 1];
  const float margin = std::max(time_width(style), weight_width(style, view));
  const float code = margin + width_of(std::to_string(view.file.lines.size())) + style(20);
  ImGui::PushID(&line);
  if (ImGui::InvisibleButton("line", {std::max(width, code + width_of(line.text) + style(10)), style(18)}))
    panel.models.source.choose_line(number, false);
  ImGui::PopID();
  Area area = last_item();
  if (number == panel.models.source.line()) fill(area, ink(style.theme.accent, 0.18F));
  if (const auto found = view.samples.lines.find(number); found != view.samples.lines.end())
    show_weight(panel, area, view, found->second, view.samples.total);
  if (const auto found = view.times.find(number); found != view.times.end()) {
    const NameRow& row = found->second;
    draw_text({area.left, area.top, area.left + margin - style(6), area.bottom}, format_time(row.inclusive),
              style.theme.warning, Side::right);
    if (ImGui::GetIO().MousePos.x < area.left + code)
      tooltip(style, count_of(row.count(), "zone") + ": " + format_time(row.inclusive) + " inclusive, " +
                         format_time(row.self) + " self");
  }
  draw_text({area.left, area.top, area.left + code - style(14), area.bottom}, std::to_string(number), style.theme.muted,
            Side::right);
  area = {area.left + code, area.top, FLT_MAX, area.bottom};
  size_t start = 0;
  for (const SourceLine::Run& run : line.runs) {
    area.left +=
        draw_text(area, std::string_view(line.text).substr(start, run.end - start), color_of(run.syntax, style.theme));
    start = run.end;
  }
}

}  // namespace

void source_panel(const PanelContext& panel, Area area) {
  const WindowStyle& style = panel.style;
  AnalysisModels& models = panel.models;
  if (!models.function())
    return show_remark(panel, area, "Click a zone in the timeline, or a function in another panel, to see its source.");
  if (!models.source.view)
    return show_remark(panel, area, models.is_settled() ? "The capture does not say where its source is." : "");
  const SourceView& view = *models.source.view;
  if (view.has_code) code_panel(panel, split_off(panel, area, area.width() * (view.error.empty() ? 0.48F : 0.65F)));
  if (!view.error.empty()) {
    show_remark(panel, area, view.error + ".");
    if (view.recorded.empty()) return;
    ImGui::SetCursorScreenPos({area.left + style(10), last_item().bottom + style(8)});
    if (ImGui::Button("Say where it is…")) panel.commands.run(locate_source);
    panel.positions.note("locate");
    return tooltip(style, "The other files of its tree are then found too");
  }

  Area line = show_weight_heading(style, {area.left, area.top, area.right - style(40), area.top + style(26)}, view);
  if (!view.times.empty()) line = show_time_heading(style, line);
  line.left += style(10);
  ImGui::SetCursorScreenPos({line.right + style(4), line.top});
  if (flat_button(style, icon::kEdit)) panel.commands.run(open_in_editor);
  panel.positions.note("editor");
  tooltip(style, "Open it in your editor, at this line", "O");
  const char* warning = view.line > view.file.lines.size() ? "shorter than it was"
                        : view.is_newer                    ? "changed after the capture"
                                                           : nullptr;
  if (warning != nullptr)
    line.right -=
        draw_text(line, std::string(icon::kWarning) + " " + warning, style.theme.warning, Side::right) + style(10);
  if (view.file.is_embedded) line.right -= draw_text(line, "as recorded", style.theme.muted, Side::right) + style(10);
  const std::string path = one_line(view.file.path) + ":" + std::to_string(view.line);
  draw_text(line, width_of(path) <= line.width() ? path : path.substr(path.rfind('/') + 1), style.theme.muted);

  show_listing(style, "source", {area.left, line.bottom, area.right, area.bottom}, view.file.lines.size(),
               std::exchange(models.source.wanted_line, std::nullopt), std::max(models.source.line(), 1U) - 1,
               [&](size_t row, float width) { show_line(panel, view, static_cast<uint32_t>(row + 1), width); });
}

}  // namespace kymo::viewer
