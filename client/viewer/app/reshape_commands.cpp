// The commands that reshape the call stacks of Statistics, the call tree, Callers and the flame graph.
#include <GLFW/glfw3.h>

#include "client/analysis/calls/group_titles.hpp"
#include "client/viewer/app/command_parts.hpp"

namespace kymo::viewer {
namespace {

using StepKind = ReshapeStep::Kind;

void add_step(Workspace& workspace, const ReshapeStep& step) {
  using enum PanelKind;
  Document& document = *workspace.document();
  AnalysisModels& models = document.models;
  models.choice.reshaping.add(models.scope().scope.event, step, document.capture->dictionary);
  models.flame.show_all();
  Preferences& preferences = workspace.preferences;
  if (std::ranges::none_of(std::array{statistics, tree, callers, flame},
                           [&](Preferences::Tab each) { return preferences.is_showing(each); }))
    preferences.show(tree);
  // After these, the chosen function may have no row.
  if (step.renames() || step.kind == StepKind::merge || step.kind == StepKind::drop)
    models.choose_function(std::nullopt, document.timeline());
}

void fold_chosen_library(Workspace& workspace) {
  Document& document = *workspace.document();
  Dictionary& dictionary = document.capture->dictionary;
  const SiteId site = dictionary.first_site_of(*document.models.function(), document.models.scope().scope.event != 0);
  const std::string library = library_of(dictionary, dictionary.site(site));
  workspace.notices.error = library.empty() ? "This row is in no single module or source file." : "";
  if (!library.empty()) add_step(workspace, {StepKind::fold_library, dictionary.add_name(library)});
}

void undo_last_step(Workspace& workspace) {
  Document& document = *workspace.document();
  const NameId event = document.models.scope().scope.event;
  ReshapeChoice& choice = document.models.choice.reshaping;
  if (const size_t count = choice.steps(event).size(); count != 0)
    choice.remove(event, count - 1, document.capture->dictionary);
}

void undo_all_steps(Workspace& workspace) {
  AnalysisModels& models = workspace.document()->models;
  models.choice.reshaping.clear(models.scope().scope.event);
}

template <StepKind Which>
Action step_on_function(const char* title, const char* keys_text, int key) {
  return {"Reshape", title, nullptr, keys_text, {{key, Key::kAlt}}, Action::Needs::function, [](Workspace& it) {
            add_step(it, {Which, *it.document()->models.function()});
          }};
}

template <StepKind Which>
Action grouping_step(const char* title, const char* keys_text = "", std::vector<Key> keys = {}) {
  return {"Reshape",
          title,
          nullptr,
          keys_text,
          std::move(keys),
          Action::Needs::data,
          [](Workspace& it) { add_step(it, {Which}); },
          [](const Workspace& it) {
            return it.document() != nullptr && it.document()->models.scope().reshaped.reshaping.has(Which);
          }};
}

}  // namespace

std::vector<Action> reshape_actions() {
  using enum Action::Needs;
  // clang-format off
  return {
      step_on_function<StepKind::focus>("Focus on this function", "Alt+F", 'F'),
      step_on_function<StepKind::merge>("Merge it into its caller", "Alt+M", 'M'),
      step_on_function<StepKind::drop>("Drop the stacks that contain it", "Alt+D", 'D'),
      {"Reshape", "Fold its library", nullptr, "Alt+L", {{'L', Key::kAlt}}, function, fold_chosen_library},
      step_on_function<StepKind::fold_recursion>("Fold its recursion", "Alt+R", 'R'),
      {"Reshape", "Fold all recursion", nullptr, "", {}, data,
       [](Workspace& it) { add_step(it, {StepKind::fold_recursion}); }},
      group(grouping_step<StepKind::group_by_site>("Group by source site", "Alt+S", {{'S', Key::kAlt}})),
      grouping_step<StepKind::group_by_file>("Group by file"),
      grouping_step<StepKind::group_by_module>("Group by module"),
      group({"Reshape", "Undo the last step", nullptr, "Alt+Backspace", {{GLFW_KEY_BACKSPACE, Key::kAlt}}, data,
       undo_last_step}),
      {"Reshape", "Undo all steps", nullptr, "", {}, data, undo_all_steps},
  };
  // clang-format on
}

}  // namespace kymo::viewer
