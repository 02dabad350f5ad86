// The Frames panel: the distribution of frame times, the slowest frames, and how one frame differs from the median.
#include "client/analysis/units.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void frames_panel(const PanelContext& panel, Area area) {
  AnalysisModels& models = panel.models;
  if (panel.document.summary().frame_boundaries == 0)
    return show_remark(panel, area,
                       "There are no frames. Put KYMO_FRAME(\"name\") where one ends and the next begins, or launch a "
                       "Vulkan or OpenGL program with GPU switched on.");
  if (!models.frames.view) return;
  const FramesView& view = *models.frames.view;
  if (!view.frame) return show_remark(panel, area, "No whole frame is in this scope.");

  const bool has_gpu = !view.verdict.empty();
  Area reasons = split_off(
      panel, area, area.width() - std::min(area.width() * (has_gpu ? 0.64F : 0.56F), panel.style(has_gpu ? 820 : 520)));
  const Area slowest = split_off(
      panel, area, has_gpu ? std::max(area.width() - panel.style(230), area.width() * 0.45F) : area.width() * 0.45F);
  show_distribution(panel, area, view.report.lengths, view.facts);

  const std::vector<Frame>& frames = view.report.slowest;
  const auto shown = std::find_if(frames.begin(), frames.end(),
                                  [&](const Frame& frame) { return frame.number == view.frame->number; });
  const TableOptions options{.id = "frames",
                             .heading = models.choice.kind == ScopeChoice::Kind::frame ? "Slowest of all" : "Slowest",
                             .highlighted_row = static_cast<size_t>(shown - frames.begin())};
  if (const std::optional<TableClick> click = show_table(panel, slowest, models.frames.slowest, options)) {
    const SeriesIndex series = view.report.series;
    panel.document.timeline().selector().select(
        TimelineItem{{DisplayKind::frames, series}, std::nullopt, series, frames[click->row].begin}, Reveal::zoom);
  }
  if (has_gpu) {
    const float margin = panel.style(8);
    ImGui::SetCursorScreenPos({reasons.left + margin, reasons.top + margin / 2});
    paragraph(view.verdict, panel.style.theme.text, std::max(reasons.width() - 2 * margin, margin));
    reasons.top = std::min(last_item().bottom + margin / 2, reasons.bottom);
  }
  const std::string heading = "Self time in #" + format_count(view.frame->number);
  show_functions(panel, reasons, models.frames.differences,
                 {.id = "reasons", .heading = heading.c_str(), .is_main = true});
}

}  // namespace kymo::viewer
