// The timeline views' tabs, and the current view's controls.
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/viewer/app/commands.hpp"
#include "client/viewer/models/dialogs/layout_prompts.hpp"
#include "client/viewer/panels/panels.hpp"
#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/icons.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_tab(const WindowStyle& style, const Area& tab, size_t index, Document& document, Dialogs& dialogs,
              ControlPositions& positions) {
  Views& views = document.views;
  const bool is_current = index == views.current_index();
  ImGui::PushID(static_cast<int>(index));
  const bool released = cover("tab", tab);
  ImGui::PopID();
  positions.note("tab " + std::to_string(index));
  const bool is_hovered = ImGui::IsItemHovered();
  const Area cross{tab.right - style(22), tab.top, tab.right - style(4), tab.bottom};
  const bool has_cross = views.size() > 1 && (is_current || tab.width() > style(60));
  const bool is_on_cross = has_cross && is_hovered && cross.contains(ImGui::GetIO().MousePos);
  if (released && (ImGui::IsMouseReleased(ImGuiMouseButton_Middle) ||
                   (is_on_cross && ImGui::IsMouseReleased(ImGuiMouseButton_Left)))) {
    views.close(index);
  } else if (ImGui::IsItemActivated() && !is_on_cross && !ImGui::IsMouseDown(ImGuiMouseButton_Middle)) {
    views.show(index);
  }
  if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup("layout");
  if (is_hovered && !is_on_cross && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
    dialogs.ask(rename_view_prompt(views, index));
  const std::string name = one_line(views[index].name);
  tooltip(style, is_on_cross ? "Close this view" : name,
          is_on_cross ? "" : "double-click to rename, right-click for templates");

  if (is_current || is_hovered)
    fill(tab, is_current ? ink(style.theme.accent, 0.18F) : ink(style.theme.raised), style(4));
  draw_text({tab.left + style(9), tab.top, has_cross ? cross.left : tab.right - style(4), tab.bottom}, name,
            is_current ? style.theme.accent : style.theme.text);
  const WithFont font(style.fonts.small);
  if (has_cross) draw_text(cross, icon::kClose, is_on_cross ? style.theme.text : style.theme.muted, Side::middle);
}

void show_view_tabs(const WindowStyle& style, const Area& area, Document& document, Dialogs& dialogs,
                    CommandWidgets& commands, ControlPositions& positions) {
  const Views& views = document.views;
  const float most =
      std::min(std::floor((area.width() - style(34)) / static_cast<float>(views.size())) - style(2), style(220));
  float left = area.left;
  for (size_t index = 0; index < views.size(); ++index) {
    const float width = std::min(width_of(one_line(views[index].name)) + style(views.size() > 1 ? 35 : 18), most);
    show_tab(style, {left, area.top, left + width, area.bottom}, index, document, dialogs, positions);
    left += width + style(2);
  }
  ImGui::SetCursorScreenPos({left, area.top});
  for (const Action& action : actions()) {
    if (action.location == Action::Location::tabs) commands.action_button(style, action, positions);
  }
  commands.popup_menu(style, "layout", [&] { commands.menu_items(style, "Layout"); });
}

void show_bin(const WindowStyle& style, float width, const Document& document, CommandWidgets& commands,
              ControlPositions& positions) {
  const Timeline& timeline = document.timeline();
  const Nanos wanted = timeline.tracks().bin;
  const Nanos shown = std::max(timeline.scene().bin, wanted);
  drop_button(style, "bin", wanted == 0 ? "bin auto" : "bin " + format_moment(shown, shown), width,
              shown != wanted ? style.theme.warning : style.theme.text);
  positions.note("bin");
  const Area area = last_item();
  tooltip(style, shown != wanted && wanted != 0 ? "A bin of " + format_moment(wanted, wanted) +
                                                      " is narrower than a pixel here, so a longer one is used"
                                                : "The time over which charts and heat strips are averaged");
  if (ImGui::IsPopupOpen("bin")) ImGui::SetNextWindowPos({area.left, area.bottom + style(2)});
  commands.popup_menu(style, "bin", [&] { commands.menu_items(style, "Bin"); });
}

std::vector<Context> contexts_of(const Snapshot& snapshot) {
  std::vector<Context> contexts{{}};
  for (std::string& name : names_of(snapshot, TrackKind::task))
    contexts.push_back({Context::Kind::task, std::move(name)});
  const bool has_tasks = contexts.size() > 1;
  for (const Context::Kind kind : {Context::Kind::core, Context::Kind::unknown}) {
    for (uint32_t core = 0; (has_tasks || kind == Context::Kind::core) && core < count_cores(snapshot); ++core)
      contexts.push_back({kind, "", core});
  }
  return contexts;
}

void show_context(const WindowStyle& style, float width, Document& document, WindowState& window_state,
                  CommandWidgets& commands, ControlPositions& positions) {
  Timeline& timeline = document.timeline();
  const Context present = timeline.tracks().context;
  drop_button(style, "context", shortened(context_title(present)), width,
              present.kind != Context::Kind::all ? style.theme.accent : style.theme.text);
  positions.note("context");
  const Area area = last_item();
  tooltip(style, "Limit the timeline and every panel to one task or core. Unknown is a core before any task ran there");
  if (ImGui::IsPopupOpen("context")) ImGui::SetNextWindowPos({area.left, area.bottom + style(2)});
  commands.popup_menu(style, "context", [&] {
    const std::vector<Context> contexts = contexts_of(*timeline.scene().snapshot);
    long_list(style, "contexts", 220, contexts.size(), [&](uint32_t index) {
      if (named_item(style, context_title(contexts[index]), contexts[index] == present)) {
        timeline.edit_tracks().context = contexts[index];
        window_state.closes_menu = true;
      }
      positions.note(context_title(contexts[index]));
    });
  });
}

void show_filter(const WindowStyle& style, float width, Document& document, const Preferences& preferences,
                 CommandWidgets& commands, ControlPositions& positions) {
  if (std::exchange(document.filter_wants_focus, false)) focus_next_field();
  if (text_field(style, "filter", "filter tracks", document.filter_text, width, !document.filter_error.empty()))
    document.apply_filter();
  // A filter applies while it is typed. If the field is left invalid, the earlier filter is restored.
  if (ImGui::IsItemActivated()) document.filter_before = document.timeline().tracks().filter;
  if (ImGui::IsItemDeactivated() && !document.filter_error.empty())
    document.timeline().edit_tracks().filter = document.filter_before;
  positions.note("filter");
  tooltip(style,
          !document.filter_error.empty()
              ? document.filter_error
              : "A regular expression for processes, threads and tracks. (?i) at its start ignores case",
          "Ctrl+L");
  const Area field = last_item();
  for (const auto& [name, expression] : preferences.filters) {
    if (expression != document.filter_text || ImGui::IsItemActive()) continue;
    fill(field, ink(style.theme.raised), style(4));
    draw_text({field.left + style(9), field.top, field.right - style(4), field.bottom}, one_line(name),
              style.theme.accent);
  }
  ImGui::SameLine(0, 1);
  if (ImGui::Button(icon::kExpanded)) ImGui::OpenPopup("filters");
  positions.note("filters");
  tooltip(style, "Your named filters");
  if (ImGui::IsPopupOpen("filters"))
    ImGui::SetNextWindowPos({last_item().right, field.bottom + style(2)}, ImGuiCond_Always, {1, 0});
  commands.popup_menu(style, "filters", [&] {
    for (const auto& [name, expression] : preferences.filters) {
      const bool is_on = expression == document.filter_text;
      if (named_item(style, name, is_on)) document.set_filter(is_on ? "" : expression);
      positions.note("filter " + name);
      tooltip(style, one_line(expression));
    }
    if (preferences.filters.empty()) ImGui::TextDisabled("Right-click a track to make a filter of it");
    ImGui::Separator();
    commands.menu_items(style, "Filter");
  });
}

}  // namespace

void view_bar(const WindowStyle& style, const Area& area, Document& document, const Preferences& preferences,
              WindowState& window_state, Dialogs& dialogs, CommandWidgets& commands, ControlPositions& positions) {
  begin_panel(style, "views", area, {style(8), style(4)},
              ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  const float top = area.top + style(4);
  const float filter_width = std::floor(std::min(style(200), area.width() / 7));
  float left = area.right - style(8) - filter_width - style(150);
  ImGui::SetCursorScreenPos({left, top});
  show_bin(style, style(112), document, commands, positions);
  ImGui::SameLine();
  show_filter(style, filter_width, document, preferences, commands, positions);

  const float context_width = std::floor(std::min(style(150), area.width() / 9));
  left -= context_width + style(6);
  ImGui::SetCursorScreenPos({left, top});
  show_context(style, context_width, document, window_state, commands, positions);

  left -= style(6);
  for (const Action& action : actions())
    left -= action.location == Action::Location::view_bar ? width_of(action.icon) + style(20) : 0;
  ImGui::SetCursorScreenPos({left, top});
  for (const Action& action : actions()) {
    if (action.location != Action::Location::view_bar) continue;
    commands.action_button(style, action, positions);
    ImGui::SameLine(0, style(2));
  }
  show_view_tabs(style, {area.left + style(8), top, left - style(8), top + ImGui::GetFrameHeight()}, document, dialogs,
                 commands, positions);
  ImGui::EndChild();
  fill({area.left, area.bottom - 1, area.right, area.bottom}, ink(style.theme.line));
}

}  // namespace kymo::viewer
