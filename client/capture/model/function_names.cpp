#include "client/capture/model/function_names.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace kymo::capture {
namespace {

using SiteOrigin = FunctionSite::Origin;

constexpr std::string_view kAnonymous = "(anonymous)";
/// The most scopes or folders that a name gets. Functions that differ only further out are numbered.
constexpr size_t kMostLevels = 16;

/// A function's name while it is built. A part stays empty unless it is needed.
struct Spelling {
  const Function* function = nullptr;
  std::string scopes;
  std::string name;
  std::string parameters;
  std::string template_arguments;
  std::string path;
  std::string line;
  std::string module;
  size_t number = 0;

  [[nodiscard]] std::string text() const {
    std::string all = scopes + name + parameters;
    if (!template_arguments.empty()) all += " [" + template_arguments + "]";
    std::string location = line.empty() ? path : (path.empty() ? std::string(file_name()) : path) + ":" + line;
    if (!module.empty()) location += (location.empty() ? "" : ", ") + module;
    if (!location.empty()) all += " (" + location + ")";
    return number != 0 ? all + " #" + std::to_string(number) : all;
  }

  [[nodiscard]] std::string_view file_name() const { return path_suffix(function->file, 1); }
};

/// Functions whose names are still the same.
using Group = std::vector<Spelling*>;

/// Sets `part` in each group whose members it tells apart, and replaces that group by its subgroups that are still
/// ambiguous.
void divide(std::vector<Group>& groups, std::string Spelling::*part,
            const std::function<std::vector<std::string>(const Group&)>& values_of) {
  std::vector<Group> ambiguous;
  for (const Group& group : groups) {
    const std::vector<std::string> values = values_of(group);
    std::map<std::string_view, Group> pieces;
    for (size_t index = 0; index < group.size(); ++index) pieces[values[index]].push_back(group[index]);
    for (size_t index = 0; pieces.size() > 1 && index < group.size(); ++index) group[index]->*part = values[index];
    for (auto& [value, piece] : pieces) {
      if (piece.size() > 1) ambiguous.push_back(std::move(piece));
    }
  }
  groups = std::move(ambiguous);
}

/// Like `divide`, for a part whose value does not depend on the rest of the group.
void divide_by(std::vector<Group>& groups, std::string Spelling::*part,
               const std::function<std::string(const Function&)>& value_of) {
  divide(groups, part, [&](const Group& group) {
    std::vector<std::string> values;
    for (const Spelling* each : group) values.push_back(value_of(*each->function));
    return values;
  });
}

std::string scopes_of(const Function& function, size_t levels) {
  std::string text;
  for (size_t level = std::min(levels, function.scopes.size()); level-- != 0;)
    text.append(function.scopes[level]).append("::");
  return text;
}

/// Each function's parameter list. All are empty unless the parameters of every function are known.
std::vector<std::string> parameter_lists_of(const Group& group) {
  std::vector<std::string> values;
  for (const Spelling* each : group) {
    if (each->function->parameters.empty()) return std::vector<std::string>(group.size());
    values.emplace_back(each->function->parameters);
  }
  return values;
}

/// Each function's template arguments, without those that the whole group shares.
std::vector<std::string> template_arguments_of(const Group& group) {
  std::map<std::string_view, size_t> uses;
  for (const Spelling* each : group) {
    for (const std::string_view argument : each->function->template_arguments) ++uses[argument];
  }
  std::vector<std::string> values;
  for (const Spelling* each : group) {
    std::string& text = values.emplace_back();
    for (const std::string_view argument : each->function->template_arguments) {
      if (uses[argument] != group.size()) text.append(text.empty() ? "" : ", ").append(argument);
    }
  }
  return values;
}

/// A script's functions have no signature, and its many anonymous functions are identified by their lines.
std::string script_line_of(const Function& function) {
  const bool is_script = function.site.origin == SiteOrigin::declared && function.is_known_by_line &&
                         function.site.signature.find('(') == std::string_view::npos && !function.file.empty();
  return is_script && function.site.line != 0 ? std::to_string(function.site.line) : "";
}

std::vector<std::string> names_of(const std::vector<Function>& functions) {
  std::vector<Spelling> spellings(functions.size());
  std::vector<Group> groups(1);
  for (size_t index = 0; index < functions.size(); ++index) {
    Spelling& spelling = *groups[0].emplace_back(&spellings[index]);
    spelling.function = &functions[index];
    spelling.name = functions[index].name;
    if (spelling.name == kAnonymous) spelling.line = script_line_of(functions[index]);
  }

  divide_by(groups, &Spelling::name, [](const Function& each) { return each.name; });
  for (size_t levels = 1; levels <= kMostLevels; ++levels)
    divide_by(groups, &Spelling::scopes, [&](const Function& each) { return scopes_of(each, levels); });
  divide(groups, &Spelling::parameters, parameter_lists_of);
  divide(groups, &Spelling::template_arguments, template_arguments_of);
  for (size_t levels = 1; levels <= kMostLevels; ++levels) {
    divide_by(groups, &Spelling::path, [&](const Function& each) {
      return std::string(path_suffix(each.file.empty() ? each.module_path : each.file, levels));
    });
  }
  divide_by(groups, &Spelling::module,
            [](const Function& each) { return std::string(path_suffix(each.module_path, 1)); });
  divide_by(groups, &Spelling::parameters, [](const Function& each) { return std::string(each.parameters); });
  divide_by(groups, &Spelling::line, script_line_of);
  for (const Group& group : groups) {
    for (size_t index = 0; index < group.size(); ++index) group[index]->number = index + 1;
  }

  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const Spelling& spelling : spellings) names.push_back(spelling.text());
  // Only one function can have the plain name, and a function without a file may have it already.
  const auto leader = std::ranges::find_if(functions, [](const Function& each) { return each.site.keeps_name; });
  if (leader != functions.end() && std::ranges::count(names, leader->name) == 0)
    names[static_cast<size_t>(leader - functions.begin())] = leader->name;
  return names;
}

}  // namespace

bool is_placeholder_name(std::string_view name) {
  return name == "operator()" || name == kAnonymous;
}

std::vector<std::string> distinct_names(std::span<const FunctionSite> sites) {
  // Zones and samples are never in one table, and a zone's name must not depend on what happened to be sampled.
  std::vector<std::string> names(sites.size());
  for (const bool is_sampled : {false, true}) {
    std::vector<FunctionSite> part;
    std::vector<size_t> indices;
    for (size_t index = 0; index < sites.size(); ++index) {
      if ((sites[index].origin == SiteOrigin::sampled) != is_sampled) continue;
      part.push_back(sites[index]);
      indices.push_back(index);
    }
    const std::vector<Function> functions = identify_functions(part);
    const std::vector<std::string> shown = names_of(functions);
    for (size_t function = 0; function < functions.size(); ++function) {
      for (const size_t site : functions[function].sites) names[indices[site]] = shown[function];
    }
  }
  return names;
}

}  // namespace kymo::capture
