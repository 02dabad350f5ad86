// `kymo export`: writes a scope of a capture in another format.
#pragma once

#include "client/cli/arguments.hpp"
#include "client/formats/export.hpp"

namespace kymo::cli {

/// Returns the exit status.
int run_export(const ExportOptions& options, const DrawTimeline& draw_timeline = {});

/// Reports the written file's size, if standard error is a terminal.
void report_written(const std::string& path);

}  // namespace kymo::cli
