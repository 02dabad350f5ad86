// The side panel: the selection's details, and each track's stack or value at the caret.
#include "client/analysis/units.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void rule(const Look& look) {
  const Area line = next_line(look(7));
  fill({line.left, line.top + look(3), line.right, line.top + look(3) + 1}, ink(look.theme.line));
}

void show_all_calls(const Look& look, const NameRow& row, Timeline& timeline) {
  ImGui::Spacing();
  heading(look, "All of this name");
  facts(look, {{"Count", format_count(row.count())}, {"Total", format_time(row.inclusive)}});
  if (row.finished == 0) return;
  facts(look, {{"Mean", format_time(mean_of(row))}, {"Slowest", format_time(row.max)}});
  if (ImGui::Button("Go to the slowest")) go_to_zone(timeline, row.name, row.max);
  tooltip(look, "Select and zoom to the longest zone of this name");
}

void show_leads(const Look& look, const std::vector<ArrowTarget>& leads, Timeline& timeline,
                ControlPositions& positions) {
  if (leads.empty()) return;
  ImGui::Spacing();
  heading(look, "Arrows");
  ImGui::PushID("leads");
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  for (const ArrowTarget& lead : leads) {
    Area line;
    if (clickable_row(look, static_cast<int>(&lead - leads.data()), look(21), line)) {
      go_to_time(timeline, lead.time);
      if (lead.item) timeline.select(lead.item, Reveal::pan);
    }
    positions.note(lead.text);
    tooltip(look, lead.text + ", after " + lead.delay, lead.arrives ? "[" : "]");
    line.right -= draw_text(line, lead.delay, look.theme.muted, Side::right) + look(8);
    draw_text(line, (lead.arrives ? "← " : "→ ") + lead.text, look.theme.text);
  }
  ImGui::PopStyleVar();
  ImGui::PopID();
}

void show_selection(const Look& look, const Description& description, Document& document, ControlPositions& positions) {
  {
    const WithFont font(look.fonts.strong);
    if (description.color != 0) {
      ImGui::Dummy({look(9), ImGui::GetTextLineHeight()});
      draw_swatch(look, last_item(), description.color);
      ImGui::SameLine();
    }
    paragraph(description.title, look.theme.text);
  }
  facts(look, description.facts);
  for (const std::string& note : description.notes) paragraph(note, look.theme.text);
  {
    const WithFont font(look.fonts.code);
    paragraph(description.function, look.theme.muted);
    paragraph(description.location, look.theme.muted);
  }
  show_leads(look, description.leads, document.timeline(), positions);
  const NameRow* row = description.name ? document.models.row_of(*description.name) : nullptr;
  // Samples count no calls.
  if (row != nullptr && document.models.scope().scope.event == 0) show_all_calls(look, *row, document.timeline());
}

void show_stack(const Look& look, const TrackReadout& readout, Timeline& timeline) {
  constexpr uint32_t kDeepestIndent = 10;
  {
    const WithFont font(look.fonts.strong);
    draw_text(next_line(look(24)), readout.title, look.theme.text);
  }
  if (readout.hidden_depth != 0)
    draw_text(next_line(), format_count(readout.hidden_depth) + " outer zones", look.theme.muted);
  uint32_t depth = 0;
  for (const ReadoutRow& reading : readout.readings) {
    Area line;
    if (clickable_row(look, static_cast<int>(depth), look(21), line)) timeline.select(reading.item);
    line.left += look(8) * static_cast<float>(std::min(depth++, kDeepestIndent));
    if (!ImGui::IsItemVisible()) continue;
    line.right -= draw_text(line, reading.length, look.theme.muted, Side::right) + look(8);
    draw_text(draw_swatch(look, line, reading.color), reading.text, look.theme.text);
  }
}

void show_caret(const Look& look, Timeline& timeline) {
  const Scene& scene = timeline.scene();
  heading(look, "At the caret");
  if (scene.caret_label.empty()) {
    return paragraph("Drag along the ruler to see each thread's stack and each counter's value at one moment.",
                     look.theme.muted);
  }
  draw_text(last_item(), scene.caret_label, look.theme.text, Side::right);
  if (scene.readouts.empty()) paragraph("No zone is open here.", look.theme.muted);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  DisplayKind previous = DisplayKind::process;
  for (const TrackReadout& readout : scene.readouts) {
    if (std::exchange(previous, readout.track.kind) == DisplayKind::thread && previous != DisplayKind::thread)
      rule(look);
    ImGui::PushID(static_cast<int>(&readout - scene.readouts.data()));
    if (readout.track.kind == DisplayKind::thread) {
      show_stack(look, readout, timeline);
    } else {
      const ReadoutRow& reading = readout.readings[0];
      Area line = next_line(look(24));
      line.right -= look(8);
      Area room = line;
      room.left += std::min(width_of(readout.title) + look(8), line.width() / 2);
      line.right -= draw_text(room, reading.length.empty() ? reading.text : reading.text + " · " + reading.length,
                              look.theme.text, Side::right);
      draw_text(line, readout.title, look.theme.muted);
    }
    ImGui::PopID();
  }
  ImGui::PopStyleVar();
  if (scene.readouts_are_partial) paragraph("There are more tracks: scroll the timeline to them.", look.theme.muted);
}

}  // namespace

void details_panel(const Look& look, const Area& area, Document& document, ControlPositions& positions) {
  begin_panel(look, "details", area, {look(14), look(8)});
  heading(look, "Selection");
  if (const std::optional<Focus>& selected = document.timeline().scene().selected) {
    show_selection(look, selected->description, document, positions);
  } else {
    paragraph("Click a zone, a frame or a message. Double-click to zoom to it.", look.theme.muted);
  }
  rule(look);
  show_caret(look, document.timeline());
  ImGui::EndChild();
}

}  // namespace kymo::viewer
