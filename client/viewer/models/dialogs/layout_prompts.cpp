#include "client/viewer/models/dialogs/layout_prompts.hpp"

#include "client/analysis/search/line_scan.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/settings/store.hpp"

namespace kymo::viewer {
namespace {

constexpr size_t kLongestName = 200;

std::string check_name(const std::string& name) {
  if (name.find_first_not_of(' ') == std::string::npos) return "It needs a name.";
  return name.size() > kLongestName ? "A name has at most 200 bytes." : "";
}

std::string sentence(const Error& error) {
  return capitalized(printable(error.message) + ".");
}

std::vector<std::string> filter_names(const Preferences& preferences) {
  std::vector<std::string> names;
  names.reserve(preferences.filters.size());
  for (const auto& [name, expression] : preferences.filters) names.push_back(name);
  return names;
}

/// Returns a request for confirmation the first time that an existing name is entered, and otherwise an empty string.
std::string check_replacing(const Prompt& prompt, const std::vector<std::string>& taken) {
  const std::string question = "'" + printable(prompt.text) + "' exists. Press Enter again to replace it.";
  return std::find(taken.begin(), taken.end(), prompt.text) != taken.end() && prompt.validation_error != question
             ? question
             : "";
}

Prompt filter_choice(const Preferences& preferences, const char* title,
                     const std::function<void(const std::string&)>& use) {
  const auto apply = [&preferences, use](const Prompt& prompt) -> std::string {
    if (!preferences.filters.contains(prompt.text)) return "There is no filter of that name.";
    use(prompt.text);
    return {};
  };
  return {title, "its name", "", std::nullopt, apply, filter_names(preferences)};
}

std::vector<std::string> arrangement_names(const Preferences& preferences) {
  std::vector<std::string> names;
  names.reserve(preferences.arrangement.saved.size());
  for (const auto& [name, layout] : preferences.arrangement.saved) names.push_back(name);
  return names;
}

Prompt arrangement_choice(const Preferences& preferences, const char* title,
                          const std::function<void(const std::string&)>& use) {
  const auto apply = [&preferences, use](const Prompt& prompt) -> std::string {
    if (!preferences.arrangement.saved.contains(prompt.text)) return "There is no arrangement of that name.";
    use(prompt.text);
    return {};
  };
  return {title, "its name", "", std::nullopt, apply, arrangement_names(preferences)};
}

}  // namespace

Prompt save_arrangement_prompt(Preferences& preferences, Notices& notices) {
  const auto apply = [&preferences, &notices](const Prompt& prompt) -> std::string {
    std::string objection = check_name(prompt.text);
    if (objection.empty()) objection = check_replacing(prompt, arrangement_names(preferences));
    if (!objection.empty()) return objection;
    preferences.arrangement.saved[prompt.text] = preferences.layout();
    notices.announce("Saved the arrangement " + printable(prompt.text));
    return {};
  };
  return {"Save the arrangement of the panels", "a name", "", std::nullopt, apply};
}

Prompt use_arrangement_prompt(Preferences& preferences) {
  return arrangement_choice(preferences, "Use a saved arrangement", [&preferences](const std::string& name) {
    preferences.arrangement.use_own(preferences.arrangement.saved[name]);
    preferences.shows_tables = true;
  });
}

Prompt remove_arrangement_prompt(Preferences& preferences) {
  return arrangement_choice(preferences, "Delete a saved arrangement",
                            [&preferences](const std::string& name) { preferences.arrangement.saved.erase(name); });
}

Prompt rename_view_prompt(Views& views, size_t index) {
  const auto apply = [&views, index](const Prompt& prompt) -> std::string {
    for (size_t other = 0; other < views.size(); ++other) {
      if (other != index && views[other].name == prompt.text) return "Another view has that name.";
    }
    std::string validation_error = check_name(prompt.text);
    if (validation_error.empty()) views[index].name = prompt.text;
    return validation_error;
  };
  return {"Rename the view", "a name", views[index].name, std::nullopt, apply};
}

Prompt save_template_prompt(Document& document, Notices& notices) {
  const auto apply = [&document, &notices](const Prompt& prompt) -> std::string {
    if (std::string question = check_replacing(prompt, template_names()); !question.empty()) return question;
    TrackChoices tracks = document.timeline().tracks();
    tracks.inspectors = document.timeline().marks().now().inspectors;
    const Status status = save_template(prompt.text, tracks);
    if (status.ok()) notices.announce("Saved the template " + printable(prompt.text));
    return status.ok() ? "" : sentence(status.error());
  };
  return {"Save the layout as a template", "a name", document.timeline().name, std::nullopt, apply};
}

Prompt apply_template_prompt(Document& document) {
  const auto apply = [&document](Prompt& prompt) -> std::string {
    Result<TrackChoices> tracks = load_template(prompt.text);
    prompt.choices = template_names();
    if (!tracks.ok()) return sentence(tracks.error());
    if (const auto all = parse_inspectors(tracks->inspectors); !all.ok())
      return sentence({"its inspectors are wrong in " + all.error().message});
    document.add_inspectors(std::exchange(tracks->inspectors, {}));
    document.timeline().edit_tracks() = *tracks;
    document.set_filter(tracks->filter.source());
    return {};
  };
  const std::vector<std::string> names = template_names();
  return {"Apply a template",
          "its name",
          "",
          std::nullopt,
          apply,
          names,
          names.empty() ? "There are none yet. Layout > Save as a template makes one." : ""};
}

Prompt remove_template_prompt(Notices& notices) {
  const auto apply = [&notices](const Prompt& prompt) -> std::string {
    const Status status = remove_template(prompt.text);
    if (status.ok()) notices.announce("Deleted the template " + printable(prompt.text));
    return status.ok() ? "" : sentence(status.error());
  };
  const std::vector<std::string> names = template_names();
  return {"Delete a template", "its name", "", std::nullopt, apply, names, names.empty() ? "There are none." : ""};
}

Prompt new_filter_prompt(Preferences& preferences, Notices& notices, const std::string& expression) {
  const auto apply = [&preferences, &notices, expression](const Prompt& prompt) -> std::string {
    std::string validation_error = check_name(prompt.text);
    if (validation_error.empty()) validation_error = check_replacing(prompt, filter_names(preferences));
    if (!validation_error.empty()) return validation_error;
    preferences.filters[prompt.text] = expression;
    notices.announce("Kept the filter " + printable(prompt.text) +
                     ". Right-click tracks to add them; the arrow beside the filter field uses it.");
    return {};
  };
  return {"Name the filter", "a name", "", std::nullopt, apply};
}

Prompt use_filter_prompt(Document& document, Preferences& preferences) {
  return filter_choice(preferences, "Use a named filter", [&document, &preferences](const std::string& name) {
    document.set_filter(preferences.filters[name]);
  });
}

Prompt remove_filter_prompt(Preferences& preferences) {
  return filter_choice(preferences, "Delete a named filter",
                       [&preferences](const std::string& name) { preferences.filters.erase(name); });
}

void add_to_filter(Document& document, Preferences& preferences, Notices& notices, const std::string& name,
                   const TrackKey& track) {
  std::string& expression = preferences.filters.at(name);
  const bool is_in_force = expression == document.filter_text;
  const std::string addition = "|" + expression_for(track);
  const std::string longer = expression + addition;
  if (const Result<Pattern> pattern = Pattern::expression(longer); !pattern.ok()) {
    notices.error = printable("cannot add to the filter " + name + ": " + pattern.error().message);
    return;
  }
  if (("|" + expression + "|").find(addition + "|") == std::string::npos) expression = longer;
  if (is_in_force) document.set_filter(expression);
  notices.announce("Added " + one_line(track.name) + " to the filter " + printable(name));
}

Prompt function_prompt(Document& document) {
  std::vector<std::string> names;
  if (const FlatTable* flat = document.models.everything()) {
    for (const NameRow& row : flat->rows) names.push_back(document.capture->dictionary.text(row.name));
  }
  const auto apply = [&document](const Prompt& prompt) -> std::string {
    Dictionary& dictionary = document.capture->dictionary;
    const std::optional<NameId> name = dictionary.find_name(prompt.text);
    const bool is_name = name && (document.models.everything() == nullptr || document.models.row_of(*name) != nullptr);
    if (!is_name && LineScan::create(dictionary, prompt.text) == nullptr)
      return "No zone has that name, and it is no FILE:LINE with a zone or a sample.";
    document.timeline().track_area().show_function(dictionary.add_name(prompt.text));
    return {};
  };
  return {
      "Add a row for a function or a line", "a zone's name, or FILE:LINE", "", std::nullopt, apply, std::move(names)};
}

}  // namespace kymo::viewer
