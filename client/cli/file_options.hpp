// The options of the commands that turn files into others.
#pragma once

#include "client/cli/arguments.hpp"
#include "client/cli/option_kinds.hpp"

namespace kymo::cli {

void add_render(CLI::App& app, RenderOptions& options, std::optional<Command>& result);
void add_import(CLI::App& app, ImportOptions& options, std::optional<Command>& result);
void add_merge(CLI::App& app, MergeOptions& options, std::optional<Command>& result);
void add_compact(CLI::App& app, CompactOptions& options, std::optional<Command>& result);

/// Adds the options that `export` has besides those of a scope.
void add_output(CLI::App& command, ExportOptions& options);
/// Checks the output options, and fills in the format. Throws CLI::ValidationError.
void check_output(ExportOptions& options);

}  // namespace kymo::cli
