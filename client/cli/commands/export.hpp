#pragma once

#include "client/cli/arguments.hpp"
#include "client/formats/export.hpp"

namespace kymo::cli {

/// Returns the exit status.
int run_export(const ExportOptions& options, const DrawTimeline& draw_timeline = {});

/// Says how large it is, if standard error is a terminal.
void tell_written(const std::string& path);

}  // namespace kymo::cli
