// The details panel, or side panel: the selection's details, and each track's stack or value at the caret.
#include "client/analysis/units.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void rule(const WindowStyle& style) {
  const Area line = next_line(style(7));
  fill({line.left, line.top + style(3), line.right, line.top + style(3) + 1}, ink(style.theme.line));
}

void show_all_calls(const WindowStyle& style, const NameRow& row, Timeline& timeline) {
  ImGui::Spacing();
  heading(style, "All of this name");
  facts(style, {{"Count", format_count(row.count())}, {"Total", format_time(row.inclusive)}});
  if (row.finished == 0) return;
  facts(style, {{"Mean", format_time(mean_of(row))}, {"Slowest", format_time(row.max)}});
  if (ImGui::Button("Go to the slowest")) go_to_zone(timeline, row.name, row.max);
  tooltip(style, "Select and zoom to the longest zone of this name");
}

void show_arrow_targets(const WindowStyle& style, const std::vector<ArrowTarget>& arrow_targets, Timeline& timeline,
                        ControlPositions& positions) {
  if (arrow_targets.empty()) return;
  ImGui::Spacing();
  heading(style, "Arrows");
  ImGui::PushID("arrow targets");
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (const ArrowTarget& target : arrow_targets) {
    const std::string text = (target.arrives ? "← " : "→ ") + target.text;
    const float width = ImGui::CalcTextSize(text.c_str()).x + ImGui::CalcTextSize(target.delay.c_str()).x + style(28);
    const bool has_two_lines = width > ImGui::GetContentRegionAvail().x;
    Area line;
    if (clickable_row(style, static_cast<int>(&target - arrow_targets.data()), style(has_two_lines ? 42 : 21), line)) {
      go_to_time(timeline, target.time);
      if (target.item) timeline.selector().select(target.item, Reveal::pan);
    }
    positions.note(target.text);
    tooltip(style, target.text + ", after " + target.delay, target.arrives ? "[" : "]");
    Area last_line = line;
    if (has_two_lines) last_line.top = line.bottom = (line.top + line.bottom) / 2;
    const float delay_width = draw_text(last_line, target.delay, style.theme.muted, Side::right);
    if (!has_two_lines) line.right -= delay_width + style(8);
    draw_text(line, text, style.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::PopID();
}

/// The height is limited, so that a square or tall picture leaves room for the facts below it.
void show_image(Canvas& canvas, const std::shared_ptr<const FrameImage>& image) {
  if (image == nullptr) return;
  const float widening = std::max(static_cast<float>(image->width) / static_cast<float>(image->height), 1.0F);
  canvas.images.show(image, std::min(ImGui::GetContentRegionAvail().x, canvas.style()(180) * widening));
}

void show_selection(Canvas& canvas, const Description& description, Document& document, ControlPositions& positions) {
  const WindowStyle& style = canvas.style();
  {
    const WithFont font(style.fonts.strong);
    if (description.color != 0) {
      ImGui::Dummy({style(9), ImGui::GetTextLineHeight()});
      draw_swatch(style, last_item(), description.color);
      ImGui::SameLine();
    }
    paragraph(description.title, style.theme.text);
  }
  show_image(canvas, description.image);
  facts(style, description.facts);
  for (const std::string& note : description.notes) paragraph(note, style.theme.text);
  {
    const WithFont font(style.fonts.code);
    paragraph(description.function, style.theme.muted);
    paragraph(description.location, style.theme.muted);
  }
  show_arrow_targets(style, description.arrow_targets, document.timeline(), positions);
  const NameRow* row = description.name ? document.models.row_of(*description.name) : nullptr;
  // Samples count no calls.
  if (row != nullptr && document.models.scope().scope.event == 0) show_all_calls(style, *row, document.timeline());
}

void show_stack(const WindowStyle& style, const TrackReadout& readout, Selector& selector) {
  constexpr uint32_t kDeepestIndent = 10;
  {
    const WithFont font(style.fonts.strong);
    draw_text(next_line(style(24)), readout.title, style.theme.text);
  }
  if (readout.hidden_depth != 0)
    draw_text(next_line(), format_count(readout.hidden_depth) + " outer zones", style.theme.muted);
  uint32_t depth = 0;
  for (const ReadoutRow& reading : readout.readings) {
    Area line;
    if (clickable_row(style, static_cast<int>(depth), style(21), line)) selector.select(reading.item);
    line.left += style(8) * static_cast<float>(std::min(depth++, kDeepestIndent));
    if (!ImGui::IsItemVisible()) continue;
    line.right -= draw_text(line, reading.length, style.theme.muted, Side::right) + style(8);
    draw_text(draw_swatch(style, line, reading.color), reading.text, style.theme.text);
  }
}

void show_caret(Canvas& canvas, Timeline& timeline) {
  const WindowStyle& style = canvas.style();
  const Scene& scene = timeline.scene();
  heading(style, "At the caret");
  draw_text(last_item(), scene.caret_label, style.theme.text, Side::right);
  // If the caret is in the selected frame, that frame's picture is above already.
  const bool is_shown = scene.selected && scene.selected->description.image != nullptr &&
                        scene.caret_image != nullptr &&
                        scene.selected->description.image->rgba == scene.caret_image->rgba;
  if (!is_shown) show_image(canvas, scene.caret_image);
  if (scene.readouts.empty()) paragraph("No zone is open here.", style.theme.muted);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  DisplayKind previous = DisplayKind::process;
  for (const TrackReadout& readout : scene.readouts) {
    if (std::exchange(previous, readout.track.kind) == DisplayKind::zones && previous != DisplayKind::zones)
      rule(style);
    ImGui::PushID(static_cast<int>(&readout - scene.readouts.data()));
    if (readout.track.kind == DisplayKind::zones) {
      show_stack(style, readout, timeline.selector());
    } else {
      const ReadoutRow& reading = readout.readings[0];
      Area line = next_line(style(24));
      line.right -= style(8);
      Area room = line;
      room.left += std::min(width_of(readout.title) + style(8), line.width() / 2);
      line.right -= draw_text(room, reading.length.empty() ? reading.text : reading.text + " · " + reading.length,
                              style.theme.text, Side::right);
      draw_text(line, readout.title, style.theme.muted);
    }
    ImGui::PopID();
  }
  ImGui::PopStyleVar();
  if (scene.readouts_are_partial) paragraph("There are more tracks: scroll the timeline to them.", style.theme.muted);
}

}  // namespace

void details_panel(Canvas& canvas, const Area& area, Document& document, ControlPositions& positions) {
  const WindowStyle& style = canvas.style();
  begin_panel(style, "details", area, {style(8), style(6)});
  const Scene& scene = document.timeline().scene();
  const bool has_selection = scene.selected.has_value();
  const bool has_caret = !scene.caret_label.empty();
  if (has_selection) show_selection(canvas, scene.selected->description, document, positions);
  if (has_selection && has_caret) rule(style);
  if (has_caret) show_caret(canvas, document.timeline());
  if (!has_selection && !has_caret) paragraph("Nothing is selected.", style.theme.muted);
  ImGui::EndChild();
}

}  // namespace kymo::viewer
