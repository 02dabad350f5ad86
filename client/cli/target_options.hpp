// The options that `record` and `view` share: what to record, and how.
#pragma once

#include "client/cli/option_kinds.hpp"
#include "client/record/target.hpp"

namespace kymo::cli {

void add_target(CLI::App& command, Target& target);
/// Throws CLI::ValidationError for options that do not go together.
void check_target(const Target& target);
/// How many of a command, a pid and an address the target has.
int count_targets(const Target& target);

}  // namespace kymo::cli
