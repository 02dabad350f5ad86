// The Findings panel: the list, and the chosen finding's evidence. That is beside the list where there is room, and
// otherwise under the finding's line.
#include <fmt/core.h>

#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kFindingTagWidth = 96;

/// The panel that has all the numbers behind a kind of finding, and its button's label.
std::pair<Preferences::Tab, const char*> panel_behind(FindingKind kind) {
  using enum PanelKind;
  switch (kind) {
    case FindingKind::gpu:
    case FindingKind::hitch: return {frames, "Frames"};
    case FindingKind::deadlock:
    case FindingKind::lock: return {locks, "Locks"};
    case FindingKind::leak: return {memory, "Memory"};
    case FindingKind::growth: return {plot, "Over time"};
    default: return {processes, "Processes"};
  }
}

/// Draws the heading, the progress and the buttons, from the right to the left.
void findings_bar(const PanelContext& panel, Area line) {
  FindingsModel& model = panel.models.findings;
  const auto button = [&](const char* label, const char* meaning, bool is_on = false) {
    line.right -= width_of(label) + 2 * ImGui::GetStyle().FramePadding.x + panel.style(2);
    ImGui::SetCursorScreenPos({line.right, line.top});
    const bool is_clicked = flat_button(panel.style, label, is_on);
    panel.positions.note(label);
    tooltip(panel.style, meaning);
    return is_clicked;
  };
  if (model.has_result() && button("Copy", "Copy all findings as text")) panel.clipboard.copy(model.text());
  if (const auto& markers = panel.document.timeline().marks().now().markers; markers[0] && markers[1])
    model.is_between_markers ^=
        button("Between the markers", "Check only the time between the markers", model.is_between_markers);

  AsyncQueryBase& query = model.query();
  const std::optional<double> done = query.progress();
  if (done && button("Cancel", "Stop checking")) query.cancel();
  if (query.is_cancelled() && button("Try again", "Check again")) query.retry();
  const std::string state = query.is_cancelled() ? "Cancelled"
                            : done               ? fmt::format("Checking, {:.0f} %", 100 * *done)
                            : model.has_result() ? ""
                                                 : "Checking…";
  line.left += panel.style(8);
  if (model.has_result()) line.left += draw_text(line, model.heading(), panel.style.theme.muted) + panel.style(12);
  draw_text(line, state, query.is_cancelled() ? panel.style.theme.warning : panel.style.theme.accent);
}

/// Returns true if it was clicked.
bool finding_row(const PanelContext& panel, size_t index, bool is_chosen, bool has_evidence) {
  const WindowStyle& style = panel.style;
  const Finding& finding = panel.models.findings.list()[index];
  Area row;
  const bool is_clicked = clickable_row(style, static_cast<int>(index), style(has_evidence ? 44 : 26), row, is_chosen);
  panel.positions.note(fmt::format("finding {}", index + 1));
  tooltip(style, finding.title);
  Area line{row.left, row.top + style(3), row.right, row.top + style(23)};
  {
    const WithFont font(style.fonts.small);
    draw_text(line,
              fmt::format("{}{}{}", names_of_kind(finding.kind).tag, finding.is_severe ? " " : "",
                          finding.is_severe ? icon::kWarning : ""),
              finding.is_severe ? style.theme.danger : style.theme.warning);
  }
  line.left += style(kFindingTagWidth) - style(8);
  draw_text(line, finding.title, style.theme.text);
  if (has_evidence && !finding.evidence.empty()) {
    const WithFont font(style.fonts.small);
    draw_text({line.left, line.bottom, line.right, row.bottom - style(3)}, finding.evidence[0], style.theme.muted);
  }
  return is_clicked;
}

void finding_details(const PanelContext& panel, size_t index) {
  const WindowStyle& style = panel.style;
  FindingsModel& model = panel.models.findings;
  const Finding& finding = model.list()[index];
  const float right = ImGui::GetCursorScreenPos().x + ImGui::GetContentRegionAvail().x;
  int buttons = 0;
  const auto button = [&](const std::string& label, const char* meaning) {
    const float width = width_of(label) + 2 * ImGui::GetStyle().FramePadding.x;
    if (buttons != 0 && last_item().right + style(4) + width < right) ImGui::SameLine(0, style(4));
    ImGui::PushID(buttons++);
    const bool is_clicked = flat_button(style, label.c_str(), true);
    ImGui::PopID();
    panel.positions.note(label);
    tooltip(style, meaning);
    return is_clicked;
  };
  for (size_t place = 0; place < finding.places.size(); ++place) {
    if (button(finding.places[place].label, "Show it in the timeline"))
      model.go_to(index, place, panel.document.timeline());
  }
  const auto [tab, title] = panel_behind(finding.kind);
  if (button(fmt::format("{} {}", title, icon::kForward), "Open the panel that has all the numbers")) {
    if (finding.kind == FindingKind::growth)
      panel.models.choose_function(panel.document.capture->dictionary.find_name(finding.name),
                                   panel.document.timeline());
    panel.preferences.show(tab);
  }
  for (const std::string& sentence : finding.evidence) paragraph(sentence, style.theme.text);
}

void findings_list(const PanelContext& panel, const Area& area, bool has_details) {
  const WindowStyle& style = panel.style;
  FindingsModel& model = panel.models.findings;
  const bool is_roomy = area.height() >= style(44) * static_cast<float>(model.list().size());
  ImGui::SetCursorScreenPos(top_left(area));
  ImGui::BeginChild("findings", size_of(area));
  for (size_t index = 0; index < model.list().size(); ++index) {
    const bool is_chosen = model.chosen() == index;
    const bool is_open = is_chosen && has_details;
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
    // A finding that has just been opened scrolls to the top, so that its evidence is in view.
    int* opened = ImGui::GetStateStorage()->GetIntRef(ImGui::GetID("opened"), -1);
    const bool is_new = is_open && std::exchange(*opened, static_cast<int>(index)) != static_cast<int>(index);
    if (is_new) ImGui::SetScrollFromPosY(ImGui::GetCursorScreenPos().y - ImGui::GetWindowPos().y, 0);
    if (finding_row(panel, index, is_chosen, is_roomy && !is_open)) model.go_to(index, 0, panel.document.timeline());
    ImGui::PopStyleVar();
    if (!is_open) continue;
    const float indent = area.width() > style(600) ? style(kFindingTagWidth) : style(8);
    ImGui::Indent(indent);
    ImGui::Dummy({0, 0});
    finding_details(panel, index);
    ImGui::Unindent(indent);
  }
  ImGui::Indent(style(8));
  ImGui::Dummy({0, 0});
  for (const std::string& sentence : model.sentences()) {
    const WithFont font(model.list().empty() ? style.fonts.regular : style.fonts.small);
    paragraph(sentence, style.theme.muted);
  }
  ImGui::Unindent(style(8));
  ImGui::EndChild();
}

}  // namespace

void findings_panel(const PanelContext& panel, Area area) {
  const WindowStyle& style = panel.style;
  const FindingsModel& model = panel.models.findings;
  const Area bar{area.left, area.top, area.right, area.top + ImGui::GetFrameHeight()};
  area.top = bar.bottom + style(2);
  findings_bar(panel, bar);
  if (area.height() < 1 || area.width() < 1) return;

  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, style(4)});
  const bool is_wide = area.width() >= style(1100) && !model.list().empty();
  if (is_wide) {
    const Area side = split_off(panel, area, area.width() * 0.48F);
    const size_t shown = model.chosen().value_or(0);
    ImGui::SetCursorScreenPos({side.left + style(10), side.top + style(2)});
    ImGui::BeginChild("evidence", {side.width() - style(10), std::max(side.height() - style(2), 1.0F)});
    {
      const WithFont font(style.fonts.strong);
      paragraph(model.list()[shown].title, style.theme.text);
    }
    finding_details(panel, shown);
    ImGui::EndChild();
  }
  findings_list(panel, area, !is_wide);
  ImGui::PopStyleVar();
}

}  // namespace kymo::viewer
