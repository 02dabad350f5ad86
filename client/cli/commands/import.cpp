// `kymo import`: converts another tool's trace or profile into a capture.

#include "client/analysis/reports/summary.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/export.hpp"
#include "client/cli/console.hpp"
#include "client/cli/query.hpp"
#include "client/formats/open.hpp"

namespace kymo::cli {

int run_import(const ImportOptions& options) {
  if (const Status status = check_not_input(options.output, {options.file}); !status.ok()) return fail(status.error());
  if (options.output == kStandardStream) return run_export({{.file = options.file}, options.output, "kymo"});
  Result<std::shared_ptr<Capture>> capture = import_file(options.file, options.output, show_progress());
  if (!capture.ok()) return fail(capture.error());
  const Summary summary = summarize(**capture, *(*capture)->snapshot());
  for (const std::string& warning : summary.warnings) print_error("warning: " + warning);
  for (const std::string& note : summary.notes) print_error("note: " + note);
  report_written(options.output);
  return 0;
}

}  // namespace kymo::cli
