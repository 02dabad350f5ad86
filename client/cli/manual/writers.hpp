// Generators of the man pages and shell completions. Each returns a file's text.
#pragma once

#include "client/cli/help.hpp"

namespace kymo::cli {

/// kymo(1), and the page of one of its commands.
std::string man_page_of_program(const CommandHelp& program);
std::string man_page_of(const CommandHelp& command);

std::string bash_completions(const CommandHelp& program);
std::string zsh_completions(const CommandHelp& program);
std::string fish_completions(const CommandHelp& program);

}  // namespace kymo::cli
