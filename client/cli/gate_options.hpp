// The options of the commands that judge captures in CI.
#pragma once

#include "client/cli/arguments.hpp"
#include "client/cli/option_kinds.hpp"

namespace kymo::cli {

/// Adds what `kymo compare` has beyond the options of a query.
void add_compare_options(CLI::App& command, CompareOptions& options);
/// Checks those options, and puts OLD and NEW among the files.
void check_compare(CompareOptions& options);

void add_verdict_options(CLI::App& command, VerdictOptions& options);
void check_verdict_options(const VerdictOptions& options, const QueryOptions& query);

}  // namespace kymo::cli
