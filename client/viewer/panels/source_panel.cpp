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

float time_width(const Look& look) {
  const WithFont font(look.fonts.code);
  return width_of("00.00 ms") + look(14);
}

/// Draws the heading of the time margin, and returns the rest of the line.
Area show_time_heading(const Look& look, const Area& line) {
  const float right = line.left + time_width(look);
  const WithFont font(look.fonts.small);
  draw_text({line.left, line.top, right - look(6), line.bottom}, "inclusive", look.theme.muted, Side::right);
  return {right, line.top, line.right, line.bottom};
}

void show_line(const PanelContext& panel, const SourceView& view, uint32_t number, float width) {
  const Look& look = panel.look;
  const SourceLine& line = view.file.lines[number - 1];
  const float margin = std::max(time_width(look), weight_width(look, view));
  const float code = margin + width_of(std::to_string(view.file.lines.size())) + look(20);
  ImGui::PushID(&line);
  if (ImGui::InvisibleButton("line", {std::max(width, code + width_of(line.text) + look(10)), look(18)}))
    panel.models.source.choose_line(number, false);
  ImGui::PopID();
  Area area = last_item();
  if (number == panel.models.source.line()) fill(area, ink(look.theme.accent, 0.18F));
  if (const auto found = view.samples.lines.find(number); found != view.samples.lines.end())
    show_weight(panel, area, view, found->second);
  if (const auto found = view.times.find(number); found != view.times.end()) {
    const NameRow& row = found->second;
    draw_text({area.left, area.top, area.left + margin - look(6), area.bottom}, format_time(row.inclusive),
              look.theme.warning, Side::right);
    if (ImGui::GetIO().MousePos.x < area.left + code)
      tooltip(look, count_of(row.count(), "zone") + ": " + format_time(row.inclusive) + " inclusive, " +
                        format_time(row.self) + " self");
  }
  draw_text({area.left, area.top, area.left + code - look(14), area.bottom}, std::to_string(number), look.theme.muted,
            Side::right);
  area = {area.left + code, area.top, FLT_MAX, area.bottom};
  size_t start = 0;
  for (const SourceLine::Run& run : line.runs) {
    area.left +=
        draw_text(area, std::string_view(line.text).substr(start, run.end - start), color_of(run.syntax, look.theme));
    start = run.end;
  }
}

}  // namespace

void source_panel(const PanelContext& panel, Area area) {
  const Look& look = panel.look;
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
    ImGui::SetCursorScreenPos({area.left + look(10), last_item().bottom + look(8)});
    if (ImGui::Button("Say where it is…")) panel.commands.run(locate_source);
    panel.positions.note("locate");
    return tooltip(look, "The other files of its tree are then found too");
  }

  Area line = show_weight_heading(look, {area.left, area.top, area.right - look(40), area.top + look(26)}, view);
  if (!view.times.empty()) line = show_time_heading(look, line);
  line.left += look(10);
  ImGui::SetCursorScreenPos({line.right + look(4), line.top});
  if (flat_button(look, icon::kEdit)) panel.commands.run(open_in_editor);
  panel.positions.note("editor");
  tooltip(look, "Open it in your editor, at this line", "O");
  const char* warning = view.line > view.file.lines.size() ? "shorter than it was"
                        : view.is_newer                    ? "changed after the capture"
                                                           : nullptr;
  if (warning != nullptr)
    line.right -=
        draw_text(line, std::string(icon::kWarning) + " " + warning, look.theme.warning, Side::right) + look(10);
  const std::string path = one_line(view.file.path) + ":" + std::to_string(view.line);
  draw_text(line, width_of(path) <= line.width() ? path : path.substr(path.rfind('/') + 1), look.theme.muted);

  show_listing(look, "source", {area.left, line.bottom, area.right, area.bottom}, view.file.lines.size(),
               std::exchange(models.source.wanted_line, std::nullopt), std::max(models.source.line(), 1U) - 1,
               [&](size_t row, float width) { show_line(panel, view, static_cast<uint32_t>(row + 1), width); });
}

}  // namespace kymo::viewer
