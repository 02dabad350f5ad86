// The status bar: hints, notices, the capture's totals and warnings, and the viewer's own frame times.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

std::string hint_for(const Document& document) {
  const Timeline& timeline = document.timeline();
  if (!document.filter_error.empty()) return "The filter is not a regular expression: " + document.filter_error;
  if (const std::optional<double> done = document.inspector_runner.progress())
    return fmt::format("Running the inspectors… {:.0f} % · Ctrl+Z takes them back", 100 * *done);
  if (const std::optional<Focus>& hovered = timeline.scene().hovered) {
    return hovered->description.title + " · " + hovered->description.facts[0].value;
  }
  if (timeline.is_paused()) return "The view is paused, and the recording goes on. Space resumes.";
  if (document.is_recording() && !timeline.viewport().is_following())
    return "Press End to follow the newest data again.";
  return "Wheel zooms · drag pans · drag the ruler to scrub · F1 lists the keys";
}

std::string totals_of(const Document& document) {
  const Summary& summary = document.summary();
  std::string text = fmt::format("{} · {}", contents_of(summary), format_time(summary.duration));
  if (const size_t count = document.timeline().scene().left_out) text = count_of(count, "track") + " hidden · " + text;
  if (document.phase() == Document::Phase::live && !document.is_silent() && document.events_per_second() > 0) {
    text += fmt::format(" · {} events/s", format_compact(document.events_per_second()));
  }
  return text + fmt::format(" · {} lost", format_count(summary.lost_events + summary.lost_records));
}

/// Draws the viewer's frame times at the right of `line`, and returns the width that they took.
float draw_frame_times(const WindowStyle& style, const Area& line, const FrameTimes& frames) {
  constexpr Nanos kSlow = kSecond / 60;
  constexpr Nanos kFullHeight = 3 * kSlow;
  const float step = std::max(std::floor(style(1)), 1.0F);
  const Area chart{line.right - step * FrameTimes::kKept, line.top + style(5), line.right, line.bottom - style(4)};
  fill(chart, ink(style.theme.hover));
  float left = chart.right - step * static_cast<float>(frames.times().size());
  for (const Nanos time : frames.times()) {
    const float height =
        std::clamp(chart.height() * static_cast<float>(time) / static_cast<float>(kFullHeight), 1.0F, chart.height());
    fill({left, chart.bottom - height, left + step, chart.bottom},
         ink(time > kSlow ? style.theme.warning : style.theme.accent));
    left += step;
  }
  ImGui::SetCursorScreenPos(top_left(chart));
  ImGui::InvisibleButton("frame times", size_of(chart));
  tooltip(style, "The viewer's own last frames, up to 50 ms; amber above 16.7 ms", "Ctrl+5");
  const Area words{line.left, line.top, chart.left - style(8), line.bottom};
  return line.right - words.right + draw_text(words, frames.text(), style.theme.text, Side::right);
}

}  // namespace

void status_bar(const WindowStyle& style, const Area& area, const Document& document, Preferences& preferences,
                const WindowState& window_state, const Notices& notices, Dialogs& dialogs,
                ControlPositions& positions) {
  const WithFont font(style.fonts.small);
  fill(area, ink(style.theme.panel));
  fill({area.left, area.top, area.right, area.top + 1}, ink(style.theme.line));
  Area line{area.left + style(12), area.top, area.right - style(12), area.bottom};

  if (const size_t count = document.summary().warnings.size(); count != 0) {
    const std::string text = fmt::format("{}  {}", icon::kWarning, count_of(count, "warning"));
    line.right -= draw_text(line, text, style.theme.warning, Side::right) + style(14);
    ImGui::SetCursorScreenPos({line.right, area.top});
    if (ImGui::InvisibleButton("warnings", {area.right - line.right, area.height()})) {
      preferences.show(Preferences::Tab::capture);
    }
    tooltip(style, document.summary().warnings[0], "click to see all");
  }
  if (const ConnectionsBrief& brief = document.connections_brief(); !brief.text.empty()) {
    const float width =
        draw_text(line, brief.text, brief.needs_attention ? style.theme.warning : style.theme.accent, Side::right);
    ImGui::SetCursorScreenPos({line.right - width, area.top});
    if (ImGui::InvisibleButton("connections", {std::max(width, 1.0F), area.height()})) dialogs.open<ConnectionsForm>();
    positions.note("connections");
    tooltip(style, "List, add and drop the recording's connections", "Ctrl+Shift+O");
    line.right -= width + style(20);
  }
  if (window_state.frame_times) line.right -= draw_frame_times(style, line, *window_state.frame_times) + style(20);
  line.right -= draw_text(line, totals_of(document), style.theme.muted, Side::right) + style(20);
  const bool is_wrong = !document.filter_error.empty();
  const bool has_notice = !notices.notice().empty() && !is_wrong;
  draw_text(line,
            has_notice ? notices.notice()
            : window_state.is_pinning
                ? "Click a chart to pin its value there, and a pin to remove it. P or Esc ends this."
                : hint_for(document),
            is_wrong     ? style.theme.danger
            : has_notice ? (notices.is_warning() ? style.theme.warning : style.theme.good)
                         : style.theme.muted);
}

}  // namespace kymo::viewer
