// The commands of the analysis panels: their scopes, tables and source view.
#include <GLFW/glfw3.h>

#include "client/analysis/search/line_scan.hpp"
#include "client/viewer/app/command_parts.hpp"
#include "client/viewer/app/source_commands.hpp"
#include "client/viewer/widgets/icons.hpp"

namespace kymo::viewer {
namespace {

using Tab = Preferences::Tab;
using Kind = ScopeChoice::Kind;

AnalysisModels& models(const Workspace& workspace) {
  return workspace.document()->models;
}

Action on(std::initializer_list<Tab> tabs, Action action) {
  for (const Tab tab : tabs) action.tabs |= 1U << static_cast<unsigned>(tab);
  return in(Action::Location::panel, std::move(action));
}

/// Shows `fallback`, unless a panel that follows the scope shows already. The panel `unsuited` does not count.
void show_scoped_panel(Workspace& workspace, Tab fallback, std::optional<Tab> unsuited = std::nullopt) {
  for (const PanelTraits& each : kPanelTraits) {
    if (each.kind != unsuited && Preferences::follows_scope(each.kind) && workspace.preferences.is_showing(each.kind))
      return;
  }
  workspace.preferences.show(fallback);
}

template <Topic Which>
Action topic(const char* title) {
  return on({Tab::states},
            {"Tables",
             title,
             title,
             "",
             {},
             Action::Needs::data,
             [](Workspace& it) { models(it).reports_model.topic = Which, it.preferences.show(Tab::states); },
             [](const Workspace& it) { return it.document() != nullptr && models(it).reports_model.topic == Which; }});
}

template <ReportsModel::MemoryMoment Which>
Action when(const char* title, const char* brief) {
  return on({Tab::memory},
            {"Tables",
             title,
             brief,
             "",
             {},
             Action::Needs::data,
             [](Workspace& it) { models(it).reports_model.when = Which, it.preferences.show(Tab::memory); },
             [](const Workspace& it) { return it.document() != nullptr && models(it).reports_model.when == Which; }});
}

void keep_to_state(Workspace& workspace) {
  Document& document = *workspace.document();
  document.models.choice.area = selected_state(document.timeline(), document.capture->dictionary);
  show_scoped_panel(workspace, Tab::tree, Tab::states);
}

/// A copy of the current scope choice, changed to `kind`.
ScopeChoice choice_of(const Workspace& workspace, Kind kind) {
  ScopeChoice choice = models(workspace).choice;
  const std::optional<TimelineItem>& selection = workspace.document()->timeline().selection();
  choice.kind = kind;
  if (kind == Kind::call) choice.call = {selection->track.track_index(), *selection->zone};
  if (kind == Kind::function) {
    choice.function = *models(workspace).function();
    choice.function_is_zone = models(workspace).scope().scope.event == 0;
  }
  return choice;
}

void set_scope(Workspace& workspace, Kind kind) {
  models(workspace).choice = choice_of(workspace, kind);
  show_scoped_panel(workspace, Tab::statistics);
}

void open_window(Workspace& workspace, const ScopeChoice& choice) {
  workspace.notices.error = models(workspace).open_window(choice, workspace.document()->timeline());
}

void use_scope_as_baseline(Workspace& workspace) {
  Document& document = *workspace.document();
  document.models.comparison.set_baseline(document.capture, document.timeline().scene().snapshot,
                                          document.models.scope());
  workspace.preferences.show(Tab::compare);
}

void open_window_on_area(Workspace& workspace) {
  Document& document = *workspace.document();
  const std::optional<StateValue> state = selected_state(document.timeline(), document.capture->dictionary);
  ScopeChoice choice = choice_of(workspace, state ? Kind::whole : Kind::function);
  if (state) choice.area = state;
  open_window(workspace, choice);
}

void flip_line(Workspace& workspace) {
  Document& document = *workspace.document();
  const std::string source_line =
      document.models.source.view->recorded + ":" + std::to_string(document.models.source.line());
  if (document.timeline().edit_tracks().functions.erase(source_line) != 0) return;
  if (LineScan::create(document.capture->dictionary, source_line) == nullptr) {
    workspace.notices.error = "No zone or sample is at this line. Click one that has a time in the margin.";
    return;
  }
  workspace.notices.error.clear();
  document.timeline().track_area().show_function(document.capture->dictionary.add_name(source_line));
}

template <Kind Which>
Action scope(const char* title, const char* keys_text, std::vector<Key> keys,
             Action::Needs needs = Action::Needs::data) {
  return {"Scope",
          title,
          nullptr,
          keys_text,
          std::move(keys),
          needs,
          [](Workspace& it) { set_scope(it, Which); },
          [](const Workspace& it) { return it.document() != nullptr && models(it).choice.kind == Which; }};
}

template <Per Which>
Action per(const char* title) {
  return {"Per",
          title,
          nullptr,
          "",
          {},
          Action::Needs::data,
          [](Workspace& it) { models(it).per = Which; },
          [](const Workspace& it) { return it.document() != nullptr && models(it).per == Which; }};
}

void choose_shown_threads(Workspace& workspace) {
  std::set<TrackIndex>& chosen = models(workspace).choice.tracks.emplace();
  for (const PlacedTrack& placed : workspace.document()->timeline().track_area().layout().tracks) {
    if (placed.id.kind == DisplayKind::zones) chosen.insert(placed.id.track_index());
    if (placed.id.kind != DisplayKind::lock_waits) chosen.insert(placed.sources.begin(), placed.sources.end());
  }
}

void show_samples_within(Workspace& workspace) {
  set_scope(workspace, Kind::function);
  const std::vector<NameId> events = sampled_events(*workspace.document()->capture->snapshot());
  models(workspace).choice.event = events.empty() ? 0 : events[0];
  models(workspace).choose_function(std::nullopt, workspace.document()->timeline());
}

void go_to_source(Workspace& workspace, bool shows_code) {
  models(workspace).show_code(shows_code);
  workspace.preferences.show(Tab::source);
}

template <int Down, int Right>
Action tree_key(const char* title, const char* keys_text, int key) {
  return {"Tree", title, nullptr, keys_text, {{key}}, Action::Needs::tree_focus, [](Workspace& it) {
            models(it).tree.step(Down, Right);
          }};
}

void flip_flag(bool& flag) {
  flag = !flag;
}

}  // namespace

std::vector<Action> analysis_actions() {
  using enum Action::Needs;
  // clang-format off
  std::vector<Action> table{
      topic<Topic::states>("States"), topic<Topic::tasks>("Tasks"), topic<Topic::spans>("Spans"),
      topic<Topic::flows>("Flows"), topic<Topic::signals>("Signals"),
      group(when<ReportsModel::MemoryMoment::end>("Memory that was never freed, or not yet", "Never freed")),
      when<ReportsModel::MemoryMoment::peak>("Memory that was live at the peak", "At the peak"),
      when<ReportsModel::MemoryMoment::caret>("Memory that was live at the caret", "At the caret"),
      on({Tab::states}, {"Analyze", "Inspectors…", "Inspectors…", "Ctrl+I", {{'I', Key::kControl}}, data,
       [](Workspace& it) { it.dialogs.open_inspector_form(*it.document()); }}),
      on({Tab::statistics}, {"Windows", "Statistics of the present scope, in a window", "Float a copy", "Ctrl+F5",
       {{GLFW_KEY_F5, Key::kControl}}, data, [](Workspace& it) { open_window(it, models(it).choice); }}),
      in_context_menu({"Windows", "Statistics between the markers, in a window", nullptr, "", {}, markers,
       [](Workspace& it) { open_window(it, choice_of(it, Kind::markers)); }}),
      in_context_menu({"Windows", "Statistics within this function or state, in a window", nullptr, "", {}, area,
       open_window_on_area}),
      {"Analyze", "Copy the table", nullptr, "Ctrl+C", {{'C', Key::kControl}}, data,
       [](Workspace& it) { it.window_state.wants_table_copied = true; }},

      group(on({Tab::tree, Tab::flame, Tab::compare}, {"Analyze", "Bottom-up: start from self times", "Bottom-up", "I",
       {{'I'}}, data, [](Workspace& it) { flip_flag(models(it).is_bottom_up); },
       [](const Workspace& it) { return it.document() != nullptr && models(it).is_bottom_up; }})),
      on({Tab::tree}, {"Analyze", "Expand the hottest path", "Hottest path", "Shift+T", {{'T', Key::kShift}}, data,
       [](Workspace& it) { models(it).tree.expand_hottest(), it.preferences.show(Tab::tree); }}),
      on({Tab::tree}, {"Analyze", "Expand all of the tree", "Expand all", "", {}, data,
       [](Workspace& it) { models(it).tree.expand_all(true); }}),
      on({Tab::tree}, {"Analyze", "Collapse all of the tree", "Collapse all", "", {}, data,
       [](Workspace& it) { models(it).tree.expand_all(false); }}),
      on({Tab::flame}, {"Analyze", "Zoom the flame graph out", "Zoom out", "", {}, data,
       [](Workspace& it) { models(it).flame.show_all(); }}),
      on({Tab::callers}, {"Analyze", "Back to the function before", "← Back", "Backspace", {{GLFW_KEY_BACKSPACE}},
       earlier_function, [](Workspace& it) { models(it).go_back(it.document()->timeline()); }}),

      tree_key<-1, 0>("Entry above", "↑", GLFW_KEY_UP), tree_key<1, 0>("Entry below", "↓", GLFW_KEY_DOWN),
      tree_key<0, -1>("Collapse", "←", GLFW_KEY_LEFT), tree_key<0, 1>("Expand", "→", GLFW_KEY_RIGHT),
      group(in_context_menu({"Analyze", "Go to source", nullptr, "G", {{'G'}}, function,
       [](Workspace& it) { go_to_source(it, false); }})),
      in_context_menu({"Analyze", "Go to disassembly", nullptr, "Shift+G", {{'G', Key::kShift}}, function,
       [](Workspace& it) { go_to_source(it, true); }}),
      on({Tab::source}, {"Analyze", "Show the disassembly beside the source", "Disassembly", "", {}, data,
       [](Workspace& it) { models(it).show_code(!models(it).shows_code()); },
       [](const Workspace& it) { return it.document() != nullptr && models(it).shows_code(); }}),
      on({Tab::source}, {"Analyze", "Give the chosen line a row in the timeline", "Row for this line", "Shift+L",
       {{'L', Key::kShift}}, found_source, flip_line}),
      {"Analyze", "Open the source in the editor", nullptr, "O", {{'O'}}, found_source, open_in_editor},
      {"Analyze", "Set the editor…", nullptr, "", {}, nothing,
       [](Workspace& it) { it.dialogs.ask(editor_prompt(it)); }},
      on({Tab::source}, {"Analyze", "Say where the source is…", "Another file…", "", {}, source,
       locate_source}),

      scope<Kind::whole>("Whole capture", "Shift+V", {{'V', Key::kShift}}),
      scope<Kind::visible>("Visible range", "V", {{'V'}}),
      in_context_menu(scope<Kind::markers>("Between the markers", "", {})),
      scope<Kind::section>("The HUD's cross-section", "", {}),
      scope<Kind::frame>("One frame: selected, or at the caret", "", {}, frames),
      in_context_menu(scope<Kind::call>("Set the selected call as root", "U", {{'U'}}, zone)),
      in_context_menu(scope<Kind::function>("While this function is active", "Shift+U", {{'U', Key::kShift}},
       function)),
      in_context_menu({"Scope", "While the selected state holds", nullptr, "Ctrl+U", {{'U', Key::kControl}}, state,
       keep_to_state}),

      in_context_menu({"Scope", "The samples within zones of this name", nullptr, "", {}, sampled_zone,
       show_samples_within}),
      {"Threads", "All threads", nullptr, "", {}, data, [](Workspace& it) { models(it).choice.tracks.reset(); },
       [](const Workspace& it) { return it.document() != nullptr && !models(it).choice.tracks; }},
      {"Threads", "Those that the timeline shows", nullptr, "", {}, data, choose_shown_threads},
      {"Threads", "Each thread apart", nullptr, "", {}, data,
       [](Workspace& it) { flip_flag(models(it).choice.keeps_threads_apart); },
       [](const Workspace& it) { return it.document() != nullptr && models(it).choice.keeps_threads_apart; }},
      {"Threads", "Idle threads too, unfolded", nullptr, "", {}, data,
       [](Workspace& it) { flip_flag(models(it).choice.shows_idle); },
       [](const Workspace& it) { return it.document() != nullptr && models(it).choice.shows_idle; }},

      {"Compare", "With another capture…", nullptr, "", {}, data,
       [](Workspace& it) {
         it.dialogs.choose_file(FileChooser::Purpose::baseline, it.document());
         it.preferences.show(Tab::compare);
       }},
      {"Compare", "Keep the present scope as the baseline", nullptr, "", {}, data,
       use_scope_as_baseline},
      per<Per::total>("Compare in total"), per<Per::call>("Compare per call"), per<Per::frame>("Compare per frame"),
  };
  // clang-format on
  const std::vector<Action> panels = panel_actions();
  table.insert(table.begin(), panels.begin(), panels.end());
  return table;
}

}  // namespace kymo::viewer
