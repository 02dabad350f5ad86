// The breadcrumbs above a panel of call stacks: one for each step of reshaping, in order.
#include "client/analysis/calls/reshaper.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {

void show_breadcrumbs(const PanelContext& panel, Area& area) {
  const WindowStyle& style = panel.style;
  const Dictionary& dictionary = panel.document.capture->dictionary;
  ReshapeChoice& choice = panel.models.choice.reshaping;
  const NameId event = panel.models.scope().scope.event;
  const std::vector<ReshapeStep>& steps = choice.steps(event);
  if (steps.empty()) return;

  const float left = area.left + style(4);
  const float arrow = style(16);
  Area crumb{left, area.top, left - arrow, area.top + style(22)};
  // Moves `crumb` on, to the next line if it must. Returns whether it was clicked.
  const auto add = [&](const char* id, float width) {
    width = std::min(width, area.right - left);
    crumb.left = crumb.right + arrow;
    if (crumb.left + width > area.right) crumb = {left, crumb.bottom + style(3), 0, crumb.bottom + style(25)};
    crumb.right = crumb.left + width;
    return cover(id, crumb);
  };
  const bool clears = add("all stacks", width_of("All stacks") + style(8));
  panel.positions.note("all stacks");
  tooltip(style, "Undo all of these steps");
  draw_text(crumb, "All stacks", ImGui::IsItemHovered() ? style.theme.accent : style.theme.muted, Side::middle);

  std::optional<size_t> removed;
  for (size_t index = 0; index < steps.size(); ++index) {
    draw_text({crumb.right, crumb.top, crumb.right + arrow, crumb.bottom}, icon::kCollapsed, style.theme.muted,
              Side::middle);
    const std::string title = shortened(step_title(steps[index], dictionary));
    ImGui::PushID(static_cast<int>(index));
    if (add("step", std::min(width_of(title), style(340)) + style(36))) removed = index;
    ImGui::PopID();
    panel.positions.note("step " + title);
    tooltip(style, title + ". Click to undo this step", index + 1 == steps.size() ? "Alt+Backspace" : "");
    const bool is_pointed = ImGui::IsItemHovered();
    fill(crumb, ink(style.theme.accent, is_pointed ? 0.3F : 0.16F), style(4));
    const Area text{crumb.left + style(8), crumb.top, crumb.right - style(26), crumb.bottom};
    draw_text(text, NameShortener().fit(title, text.width(), width_of), style.theme.text);
    draw_text({text.right, crumb.top, crumb.right, crumb.bottom}, icon::kClose,
              is_pointed ? style.theme.text : style.theme.muted, Side::middle);
  }
  area.top = std::min(crumb.bottom + style(4), area.bottom);
  if (clears) choice.clear(event);
  if (removed) choice.remove(event, *removed, dictionary);
}

}  // namespace kymo::viewer
