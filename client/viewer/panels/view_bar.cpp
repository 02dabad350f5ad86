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

void show_tab(const Look& look, const Area& tab, size_t place, Document& document, Dialogs& dialogs,
              ControlPositions& positions) {
  Views& views = document.views;
  const bool is_current = place == views.current_place();
  ImGui::PushID(static_cast<int>(place));
  const bool released = cover("tab", tab);
  ImGui::PopID();
  positions.note("tab " + std::to_string(place));
  const bool is_hovered = ImGui::IsItemHovered();
  const Area cross{tab.right - look(22), tab.top, tab.right - look(4), tab.bottom};
  const bool has_cross = views.size() > 1 && (is_current || tab.width() > look(60));
  const bool is_on_cross = has_cross && is_hovered && cross.contains(ImGui::GetIO().MousePos);
  if (released && (ImGui::IsMouseReleased(ImGuiMouseButton_Middle) ||
                   (is_on_cross && ImGui::IsMouseReleased(ImGuiMouseButton_Left)))) {
    views.close(place);
  } else if (ImGui::IsItemActivated() && !is_on_cross && !ImGui::IsMouseDown(ImGuiMouseButton_Middle)) {
    views.show(place);
  }
  if (released && ImGui::IsMouseReleased(ImGuiMouseButton_Right)) ImGui::OpenPopup("layout");
  if (is_hovered && !is_on_cross && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
    dialogs.ask(rename_view_prompt(views, place));
  const std::string name = one_line(views[place].name);
  tooltip(look, is_on_cross ? "Close this view" : name,
          is_on_cross ? "" : "double-click to rename, right-click for templates");

  if (is_current || is_hovered) fill(tab, is_current ? ink(look.theme.accent, 0.18F) : ink(look.theme.raised), look(4));
  draw_text({tab.left + look(9), tab.top, has_cross ? cross.left : tab.right - look(4), tab.bottom}, name,
            is_current ? look.theme.accent : look.theme.text);
  const WithFont font(look.fonts.small);
  if (has_cross) draw_text(cross, icon::kClose, is_on_cross ? look.theme.text : look.theme.muted, Side::middle);
}

void show_view_tabs(const Look& look, const Area& area, Document& document, Dialogs& dialogs, CommandWidgets& commands,
                    ControlPositions& positions) {
  const Views& views = document.views;
  const float most =
      std::min(std::floor((area.width() - look(34)) / static_cast<float>(views.size())) - look(2), look(220));
  float left = area.left;
  for (size_t place = 0; place < views.size(); ++place) {
    const float width = std::min(width_of(one_line(views[place].name)) + look(views.size() > 1 ? 35 : 18), most);
    show_tab(look, {left, area.top, left + width, area.bottom}, place, document, dialogs, positions);
    left += width + look(2);
  }
  ImGui::SetCursorScreenPos({left, area.top});
  for (const Action& action : actions()) {
    if (action.place == Action::Place::tabs) commands.action_button(look, action, positions);
  }
  commands.popup_menu(look, "layout", [&] { commands.menu_items(look, "Layout"); });
}

void show_bin(const Look& look, float width, const Document& document, CommandWidgets& commands,
              ControlPositions& positions) {
  const Timeline& timeline = document.timeline();
  const Nanos wanted = timeline.tracks().bin;
  const Nanos shown = std::max(timeline.scene().bin, wanted);
  drop_button(look, "bin", wanted == 0 ? "bin auto" : "bin " + format_moment(shown, shown), width,
              shown != wanted ? look.theme.warning : look.theme.text);
  positions.note("bin");
  const Area area = last_item();
  tooltip(look, shown != wanted && wanted != 0 ? "A bin of " + format_moment(wanted, wanted) +
                                                     " is narrower than a pixel here, so a longer one is used"
                                               : "The time over which charts and heat strips are averaged");
  if (ImGui::IsPopupOpen("bin")) ImGui::SetNextWindowPos({area.left, area.bottom + look(2)});
  commands.popup_menu(look, "bin", [&] { commands.menu_items(look, "Bin"); });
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

void show_context(const Look& look, float width, Document& document, WindowState& window_state,
                  CommandWidgets& commands, ControlPositions& positions) {
  Timeline& timeline = document.timeline();
  const Context present = timeline.tracks().context;
  drop_button(look, "context", shortened(context_title(present)), width,
              present.kind != Context::Kind::all ? look.theme.accent : look.theme.text);
  positions.note("context");
  const Area area = last_item();
  tooltip(look, "Limit the timeline and every panel to one task or core. Unknown is a core before any task ran there");
  if (ImGui::IsPopupOpen("context")) ImGui::SetNextWindowPos({area.left, area.bottom + look(2)});
  commands.popup_menu(look, "context", [&] {
    const std::vector<Context> contexts = contexts_of(*timeline.scene().snapshot);
    long_list(look, "contexts", 220, contexts.size(), [&](uint32_t index) {
      if (named_item(look, context_title(contexts[index]), contexts[index] == present)) {
        timeline.edit_tracks().context = contexts[index];
        window_state.closes_menu = true;
      }
      positions.note(context_title(contexts[index]));
    });
  });
}

void show_filter(const Look& look, float width, Document& document, const Preferences& preferences,
                 CommandWidgets& commands, ControlPositions& positions) {
  if (std::exchange(document.filter_wants_focus, false)) focus_next_field();
  if (text_field(look, "filter", "filter tracks", document.filter_text, width, !document.filter_error.empty()))
    document.apply_filter();
  // A filter applies while it is typed. If the field is left invalid, the earlier filter is restored.
  if (ImGui::IsItemActivated()) document.filter_before = document.timeline().tracks().filter;
  if (ImGui::IsItemDeactivated() && !document.filter_error.empty())
    document.timeline().edit_tracks().filter = document.filter_before;
  positions.note("filter");
  tooltip(look,
          !document.filter_error.empty()
              ? document.filter_error
              : "A regular expression for processes, threads and tracks. (?i) at its start ignores case",
          "Ctrl+L");
  const Area field = last_item();
  for (const auto& [name, expression] : preferences.filters) {
    if (expression != document.filter_text || ImGui::IsItemActive()) continue;
    fill(field, ink(look.theme.raised), look(4));
    draw_text({field.left + look(9), field.top, field.right - look(4), field.bottom}, one_line(name),
              look.theme.accent);
  }
  ImGui::SameLine(0, 1);
  if (ImGui::Button(icon::kExpanded)) ImGui::OpenPopup("filters");
  positions.note("filters");
  tooltip(look, "Your named filters");
  if (ImGui::IsPopupOpen("filters"))
    ImGui::SetNextWindowPos({last_item().right, field.bottom + look(2)}, ImGuiCond_Always, {1, 0});
  commands.popup_menu(look, "filters", [&] {
    for (const auto& [name, expression] : preferences.filters) {
      const bool is_on = expression == document.filter_text;
      if (named_item(look, name, is_on)) document.set_filter(is_on ? "" : expression);
      positions.note("filter " + name);
      tooltip(look, one_line(expression));
    }
    if (preferences.filters.empty()) ImGui::TextDisabled("Right-click a track to make a filter of it");
    ImGui::Separator();
    commands.menu_items(look, "Filter");
  });
}

}  // namespace

void view_bar(const Look& look, const Area& area, Document& document, const Preferences& preferences,
              WindowState& window_state, Dialogs& dialogs, CommandWidgets& commands, ControlPositions& positions) {
  begin_panel(look, "views", area, {look(8), look(4)},
              ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
  const float top = area.top + look(4);
  const float filter_width = std::floor(std::min(look(200), area.width() / 7));
  float left = area.right - look(8) - filter_width - look(150);
  ImGui::SetCursorScreenPos({left, top});
  show_bin(look, look(112), document, commands, positions);
  ImGui::SameLine();
  show_filter(look, filter_width, document, preferences, commands, positions);

  const float context_width = std::floor(std::min(look(150), area.width() / 9));
  left -= context_width + look(6);
  ImGui::SetCursorScreenPos({left, top});
  show_context(look, context_width, document, window_state, commands, positions);

  left -= look(6);
  for (const Action& action : actions())
    left -= action.place == Action::Place::view_bar ? width_of(action.icon) + look(20) : 0;
  ImGui::SetCursorScreenPos({left, top});
  for (const Action& action : actions()) {
    if (action.place != Action::Place::view_bar) continue;
    commands.action_button(look, action, positions);
    ImGui::SameLine(0, look(2));
  }
  show_view_tabs(look, {area.left + look(8), top, left - look(8), top + ImGui::GetFrameHeight()}, document, dialogs,
                 commands, positions);
  ImGui::EndChild();
  fill({area.left, area.bottom - 1, area.right, area.bottom}, ink(look.theme.line));
}

}  // namespace kymo::viewer
