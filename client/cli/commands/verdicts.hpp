// What `kymo compare` and `kymo check` do with their verdicts.
#pragma once

#include "client/analysis/verdicts/verdict.hpp"
#include "client/cli/arguments.hpp"

namespace kymo::cli {

/// Prints the first `most` rows as a table, and the outcome.
void print_verdicts(const Verdicts& verdicts, size_t most = SIZE_MAX);

/// Writes the files that the options name. `inputs` must not be written over.
Status write_verdicts(const Verdicts& verdicts, const VerdictOptions& options, const std::vector<std::string>& inputs);

/// The exit status for the outcome. `unclear_status` applies unless the options have one.
int status_for(const Verdicts& verdicts, const VerdictOptions& options, int unclear_status = kUnclear);

}  // namespace kymo::cli
