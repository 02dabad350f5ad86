// The options that `record` and `view` share: what to record, and how.
#pragma once

#include "client/cli/option_kinds.hpp"
#include "client/record/target.hpp"

namespace kymo::cli {

void add_target(CLI::App& command, Target& target);
void add_ssh_host(CLI::App& command, std::string& host, const std::string& help);
/// Throws CLI::ValidationError for options that do not go together.
void check_target(const Target& target);

}  // namespace kymo::cli
