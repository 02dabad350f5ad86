#include "client/cli/help.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace kymo::cli {
namespace {

OptionHelp describe(const CLI::Option& option) {
  OptionHelp help{{},
                  option.get_expected_max() == 0 ? "" : option.get_type_name(),
                  option.get_description(),
                  option.get_group(),
                  option.get_required(),
                  option.get_expected_max() > 1};
  for (const std::string& name : option.get_snames()) help.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.names.push_back("--" + name);
  if (help.names.empty()) help.names.push_back(option.get_name());
  return help;
}

}  // namespace

CommandHelp describe(const CLI::App& command) {
  CommandHelp help{command.get_name(), command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_group().empty()) help.options.push_back(describe(*option));
  }
  std::istringstream footer(command.get_footer());
  std::string line;
  while (std::getline(footer, line) && !line.starts_with("Example")) help.notes += line + "\n";
  while (std::getline(footer >> std::ws, line)) help.examples.push_back(line);
  for (const CLI::App* each : command.get_subcommands([](const CLI::App*) { return true; }))
    help.commands.push_back(describe(*each));
  return help;
}

const char* program_version() {
  return KYMO_VERSION;
}

}  // namespace kymo::cli
