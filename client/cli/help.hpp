// What --help says, as plain data, from which the man pages and the completions are written.
#pragma once

#include <string>
#include <vector>

#include "client/namespaces.hpp"

namespace CLI {
class App;
}

namespace kymo::cli {

struct OptionHelp {
  std::vector<std::string> names;  // with their dashes; a positional argument has one name, without dashes
  std::string kind;                // the value's type, such as TIME or a|b; empty for a flag
  std::string text;
  std::string group;
  bool is_required = false;
  bool is_repeatable = false;

  [[nodiscard]] bool is_positional() const { return !names[0].starts_with('-'); }
};

struct CommandHelp {
  std::string name;
  std::string text;
  std::vector<OptionHelp> options;
  std::string notes;
  std::vector<std::string> examples;
  std::vector<CommandHelp> commands;

  /// Whether it may end in -- PROGRAM ARGS.
  [[nodiscard]] bool launches() const { return name == "record" || name == "view"; }
};

CommandHelp describe(const CLI::App& command);

/// The help of `kymo` itself, with its commands.
CommandHelp describe_program();
const char* program_version();

}  // namespace kymo::cli
