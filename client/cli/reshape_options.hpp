// The options that reshape call stacks, such as --merge and --focus.
#pragma once

#include "client/cli/arguments.hpp"
#include "client/cli/option_kinds.hpp"

namespace kymo::cli {

/// Adds the options to `command`. Each one that is given adds a step, in the order of the command line.
void add_reshaping(CLI::App& command, std::vector<ReshapeOption>& steps);

}  // namespace kymo::cli
